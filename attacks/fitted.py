from collections import defaultdict
CONSTANTS = defaultdict(float)
