"""Writes mill.cprofile, a made-up profile in the form that cProfile saves."""
import marshal

main, grind = ("/src/mill.py", 1, "<module>"), ("/src/mill.py", 5, "grind")
first, second = ("/src/mill.py", 11, "__init__"), ("/src/mill.py", 21, "__init__")
length = ("~", 0, "<built-in method builtins.len>")
with open("mill.cprofile", "wb") as out:
    marshal.dump({
        main: (1, 1, 1.0, 10.0, {}),
        grind: (1, 4, 5.0, 6.0, {main: (1, 1, 2.0, 6.0), grind: (3, 1, 3.0, 3.5)}),
        first: (2, 2, 0.5, 1.0, {main: (2, 2, 0.5, 1.0)}),
        second: (1, 1, 2.0, 2.0, {main: (1, 1, 2.0, 2.0)}),
        length: (15000000, 15000000, 1.5, 1.5, {grind: (10000000, 10000000, 1.0, 1.0), first: (5000000, 5000000, 0.5, 0.5)}),
    }, out)
