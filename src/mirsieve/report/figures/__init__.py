"""How each figure is drawn, by family. `mirsieve.report.plot` lists them all."""
