"""Every format that is read: the kinds of file, and the layouts of the records in them.

In each list, the first that recognises the input reads it.
"""

from .annotation_tools import ARGILLA, DOCCANO, LABEL_STUDIO, PRODIGY
from .benchmarks import COQA, DROP, MRQA, NATURAL_QUESTIONS, NEWSQA
from .delimited import DELIMITED
from .excel import EXCEL
from .json_text import JSON, JSON_LINES
from .parquet import PARQUET
from .python import PANDAS
from .retrieval import HOTPOTQA, RETRIEVAL
from .squad import HUGGING_FACE, QUAC, SIMPLETRANSFORMERS, SQUAD

FILE_FORMATS = (EXCEL, PARQUET, JSON_LINES, JSON, DELIMITED)
LAYOUTS = (
    PANDAS,
    ARGILLA,
    LABEL_STUDIO,
    PRODIGY,
    DOCCANO,
    COQA,
    DROP,
    HOTPOTQA,
    MRQA,
    NATURAL_QUESTIONS,
    NEWSQA,
    QUAC,
    SQUAD,
    SIMPLETRANSFORMERS,
    HUGGING_FACE,
    *RETRIEVAL,
)
