"""The rule: from evidence and a claim to findings. It holds numbers, and `report` words them."""
