"""Prints the panels of the SVG on stdin as rows of owners."""

import itertools
import sys
import xml.etree.ElementTree as ElementTree

texts = ElementTree.parse(sys.stdin).iter("{http://www.w3.org/2000/svg}text")
for _, row in itertools.groupby(texts, lambda text: text.get("y")):
    print(*(text.text for text in row))
