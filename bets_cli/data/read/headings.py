"""What people call their columns, in `names.plain` spelling, the likeliest first."""

import re

from bets_cli.data.names import plain

GENE = (
    *("gene", "geneid", "genes", "genename", "genesymbol", "symbol", "feature", "featureid", "idref"),
    *("ensemblgeneid", "ensemblid", "probe", "probeid", "transcript", "transcriptid", "locustag"),
)
VALUE = (
    *("value", "expression", "expr", "count", "counts", "cts", "tpm", "cpm", "fpkm", "rpkm", "abundance"),
    *("intensity", "level", "signal"),
)
SAMPLE = ("sample", "sampleid", "samplename", "samples", "library", "run")
CONDITION = ("condition", "treatment", "genotype", "strain", "perturbation", "cellline", "tissue", "dose")
LOOSE_CONDITION = ("group", "cond", "conditions", "experiment")
REPLICATE = (
    *("series", "replicate", "rep", "biologicalreplicate", "biorep", "bioreplicate", "replicates", "repl"),
    *("replicateid", "replicatenumber", "subject", "subjectid", "donor", "patient", "individual", "animal"),
)
STIMULUS = ("stimulus",)
# Numbers that describe a gene, from featureCounts and the like.
ANNOTATION = (
    *("chr", "chrom", "chromosome", "start", "end", "strand", "length", "width", "genelength"),
    *("effectivelength", "entrez", "entrezid", "entrezgeneid", "basemean", "total", "mean", "average"),
)
_UNITS = "seconds?|secs?|s|minutes?|mins?|hours?|hrs?|h|days?|d|weeks?"
_TIME = re.compile(rf"(?:(?:sampling|collection|elapsed)?(?:time|zeit)(?:points?)?(?:in)?|t)({_UNITS})?")
_UNIT_ALONE = re.compile(
    r"(seconds?|minutes?|mins?|hours?|hrs?|days?|weeks?)(?:(?:post|after)\w*)?|([hd])p[a-z]"
)


def time_rank(heading: str) -> int:
    """How surely a heading names times: 0 for not at all, up to 3."""
    name = plain(heading)
    if _TIME.fullmatch(name):
        return 1 if len(name) < 4 else 3
    return 2 if _UNIT_ALONE.fullmatch(name) else int(bool(re.fullmatch(r"zt|ct|tp|time\D+", name)))


def unit_word(heading: str) -> str | None:
    """The unit in a heading such as `Time (min)` or `hours`."""
    name = plain(heading)
    match = _TIME.fullmatch(name) or _UNIT_ALONE.fullmatch(name)
    return match[match.lastindex] if match and match.lastindex else None
