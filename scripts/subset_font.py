"""Cut the figures' font: ``python scripts/subset_font.py Arimo-Regular.ttf Arimo-Bold.ttf``.

Arimo has Arial's widths. A small font without kerning is quick to embed in a PDF, and its text is
exactly as wide as the sum of its characters.
"""

import sys

from fontTools import subset

FAMILY = "Mirsieve Sans"
# Latin, Greek, punctuation, raised digits and signs. DejaVu Sans supplies the rest.
CHARACTERS = "20-7E,A0-17F,391-3C9,2010-2026,2070-2079,207B,2212,221E,2264,2265,FFFD"

for source in sys.argv[1:]:
    options = subset.Options(layout_features=[], hinting=False, name_IDs=[0, 1, 2, 4, 6, 13, 14])
    options.drop_tables += ["GDEF", "GPOS", "GSUB", "kern"]
    font, cutter = subset.load_font(source, options), subset.Subsetter(options)
    cutter.populate(unicodes=subset.parse_unicodes(CHARACTERS))
    cutter.subset(font)
    for record in font["name"].names:
        family = FAMILY.replace(" ", "") if record.nameID == 6 else FAMILY
        record.string = str(record).replace("Arimo", family)
    weight = font["name"].getDebugName(2).lower()
    subset.save_font(font, f"src/mirsieve/report/figures/fonts/{weight}.ttf", options)
