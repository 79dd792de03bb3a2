"""Derive mirnas/data/mirbase.zip from miRBase's miRNA.dat.gz and aliases.txt.

    python scripts/derive_mirbase.py ../shared/data/annotation

The archive has a table for each species, so that a study loads only its own, an index of
accessions and a list of the viruses. An accession that has aliases but is no longer in
miRNA.dat has been withdrawn.
"""

import gzip
import re
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

TARGET = Path(__file__).resolve().parents[1] / "src/mirsieve/mirnas/data/mirbase.zip"
_PRODUCT = re.compile(r'FT +miRNA +(\d+)\.\.(\d+)\nFT +/accession="(\w+)"\nFT +/product="([^"]+)"')


def derive(folder: Path) -> dict[str, str]:
    """The archive's members. A row: accession, names (latest last), sequence, products."""
    lines = (line.split("\t") for line in (folder / "aliases.txt").read_text().splitlines())
    names = {accession: text.strip(";").split(";") for accession, text in lines}
    sequences, products, viruses = {}, {}, set()

    def call(accession: str, name: str) -> None:
        names[accession] = [*(old for old in names.get(accession, ()) if old != name), name]

    records = gzip.decompress((folder / "miRNA.dat.gz").read_bytes()).decode().split("\n//\n")
    for record in filter(str.strip, records):
        precursor = re.search(r"^AC +(\w+)", record, re.MULTILINE)[1]
        call(precursor, record.split()[1])
        if re.search(r"^DE .*virus|^DE +Epstein", record, re.MULTILINE | re.IGNORECASE):
            viruses.add(record.split()[1].split("-")[0])
        hairpin = re.sub(r"[^a-z]", "", record.split("\nSQ ")[1].partition("\n")[2]).upper()
        found = sorted(_PRODUCT.findall(record), key=lambda product: int(product[0]))
        products[precursor] = list(dict.fromkeys(accession for _, _, accession, _ in found))
        for start, end, accession, name in found:
            call(accession, name)
            sequences[accession] = hairpin[int(start) - 1 : int(end)]

    rows, accessions = defaultdict(list), defaultdict(list)
    for accession, history in sorted(names.items()):
        species = history[-1].split("-")[0]
        if species in ("mir", "miR", "let"):  # withdrawn before names had a species
            continue
        own = [name for name in history if name.startswith(f"{species}-")]
        facts = [sequences.get(accession, ""), ";".join(products.get(accession, ()))]
        is_live = accession in sequences or accession in products
        rows[species].append("\t".join([accession, ";".join(own), *facts, "" if is_live else "x"]))
        accessions[species].append(accession)
    members = {f"{species}.tsv": "\n".join(rows[species]) for species in sorted(rows)}
    index = (" ".join([species, *accessions[species]]) for species in sorted(rows))
    return members | {"index.txt": "\n".join(index), "viruses.txt": " ".join(sorted(viruses))}


if __name__ == "__main__":
    with zipfile.ZipFile(TARGET, "w") as archive:
        for member, text in derive(Path(sys.argv[1])).items():
            # ZipInfo has a fixed date, so the same sources give the same bytes.
            archive.writestr(zipfile.ZipInfo(member), text, zipfile.ZIP_DEFLATED, 9)
