"""Name the formats that we do not read, and say how to convert each."""

import re


def _unread(name: str, advice: str) -> str:
    return f"this is {name}, which pac does not read; {advice}"


def _by_pandas(name: str, reader: str) -> str:
    return _unread(name, f'convert it in Python: pandas.{reader}.to_csv("events.csv", index=False)')


def _by_r(reader: str) -> str:
    return _unread("R data", f'convert it in R: write.csv({reader}, "events.csv", row.names=FALSE)')


def _packed(name: str, command: str) -> str:
    return _unread(name, f"unpack it first: {command} FILE")


OCEL = _unread(
    "an object-centric log (OCEL)",
    "choose the type of object that is to be the key, and convert it in Python: "
    'pm4py.ocel_flattening(pm4py.read_ocel2("FILE"), "TYPE").to_csv("events.csv", index=False)'
    ", or for OCEL 1.0 with read_ocel",
)
ZIP = _packed("a zip archive", "unzip")
_RDA, _RDS = _by_r('get(load("FILE")[1])'), _by_r('readRDS("FILE")')

# R also packs its files with bzip2 or xz, so for a binary file the suffix wins.
_BY_SUFFIX = {".rda": _RDA, ".rdata": _RDA, ".rds": _RDS}
_BY_FIRST_BYTES = {
    rb"SQLite format 3\0.*event_map_type": OCEL,
    rb"SQLite format 3\0": _unread(
        "a SQLite database",
        'export the table of events: sqlite3 -header -csv FILE "SELECT * FROM TABLE" > events.csv',
    ),
    rb".{8}DUCK.{0,7}\0": _unread(
        "a DuckDB database",
        "export the table of events: duckdb FILE \"COPY TABLE TO 'events.parquet'\"",
    ),
    rb"RD[XAB][23]\n": _RDA,
    rb"X\n\0\0\0[\x02\x03]": _RDS,
    rb"\xd0\xcf\x11\xe0": "an xls or a locked workbook cannot be read; save it as plain xlsx",
    rb"ARROW1\0|FEA1\0": _by_pandas("an Arrow or Feather file", 'read_feather("FILE")'),
    rb"ORC.{0,200}\0.{0,200}[\x01-\x08]": _by_pandas("an ORC file", 'read_orc("FILE")'),
    rb"\x89HDF": _by_pandas("an HDF5 file", 'read_hdf("FILE")'),
    rb"<stata_dta>": _by_pandas("a Stata file", 'read_stata("FILE")'),
    rb"\$FL[23]@": _by_pandas("an SPSS file", 'read_spss("FILE")'),
    rb"\x80[\x02-\x05]": _unread("a Python pickle", "save the table as CSV or Parquet"),
    rb"MATLAB \S+ MAT-file": _unread("a MATLAB file", "save the table as CSV with writetable"),
    rb"Obj\x01": _unread("an Avro file", "export it as JSON Lines or Parquet"),
    rb"[\x0c\x0e].{7}\.FIT": _unread("a FIT file", "export it as CSV"),
    rb"age-encryption\.org/": _unread("encrypted", "decrypt it first: pac decrypt FILE --key KEY"),
    rb"%PDF-": _unread("a PDF document", "export the events as CSV"),
    rb"BZh\d1AY": _packed("a bzip2 archive", "bunzip2"),
    rb"\xfd7zXZ": _packed("an xz archive", "unxz"),
    rb"\x28\xb5\x2f\xfd": _packed("a Zstandard archive", "unzstd"),
    rb"7z\xbc\xaf": _packed("a 7-Zip archive", "7z x"),
    rb"Rar!\x1a": _packed("a RAR archive", "unrar x"),
    rb".{256}\0ustar": _packed("a tar archive", "tar -xf"),
}
_BY_XML_ROOT = {
    "ClinicalDocument": _unread(
        "a clinical document (CDA)", "of an Apple Health export, take the file export.xml"
    ),
    "html": _unread("a web page (HTML)", "export the events as CSV or JSON"),
}


def foreign_format(head: bytes, suffix: str) -> str | None:
    """Return the message for a file with these first bytes, if it has a format that we know of."""
    found = (say for start, say in _BY_FIRST_BYTES.items() if re.match(start, head, re.DOTALL))
    message = next(found, None)
    return _BY_SUFFIX.get(suffix, message) if message else None


def foreign_xml(root: str) -> str:
    """Return the message for an XML document that starts with this element."""
    return _BY_XML_ROOT.get(root) or _by_pandas(
        f"XML of the kind <{root[:60]}>",
        'read_xml("FILE", xpath=".//{*}TAG OF AN EVENT", parser="etree", dtype=str)',
    )
