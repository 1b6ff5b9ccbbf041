"""Travel along a network: the graph, joining rows to it, and searches on it.

Every cost is a whole number of *ticks*, held in a float. So sums are exact, ties stay ties in
whatever order they are added up, and no way is simply infinity.
"""
