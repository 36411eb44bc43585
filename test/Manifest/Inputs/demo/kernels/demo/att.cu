ATT(a, 64)
ATT(b, 96)
