"""How much input is accepted. Each limit lies well above what people really bring."""

PASSAGE_CHARACTERS = 300_000
PASSAGE_TOKENS = 50_000
DOCUMENTS = 1_000
# A document's file, a PDF's pages, and the HTML or XML around a document's text.
DOCUMENT_BYTES, DOCUMENT_PAGES, MARKUP_BYTES = 100_000_000, 1_000, 20_000_000
# Far more than the tokens need, as one question of SQuAD is padded with 25,000 spaces.
QUESTION_CHARACTERS = 30_000
QUESTION_TOKENS = 200
# Every map holds one number for each pair of a passage token and a question token.
TOKEN_PAIRS = 2_000_000
# For a map of the passage over itself, and for the differently edited maps of one call together.
MAP_CELLS = 16_000_000
# A language model's prompt, in word pieces. T5 has no limit of its own, but holds a full square.
PROMPT_PIECES, UNPLACED_PIECES = 16_384, 6_000
WRITTEN_PIECES = 512
CANDIDATES = 100
# The sentences of one answer that are checked.
CLAIMS = 30
EDITS = 100
# The estimated cost, as in `jobs.py`, that the viewer accepts on a CPU: of a tool, and of a file.
TOOL_COST, FILE_COST = 6_000_000, 60_000_000
# For each size of job.
WAITING_JOBS = 200
FILE_BYTES = 250_000_000
FILE_ROWS = 500_000
# Blank rows count here. It is as many as a sheet of Excel has.
TABLE_ROWS = 1_048_576
ROW_CHARACTERS = 10_000_000
ANSWER_CHARACTERS = 30_000
# For one question.
ANSWERS = 1_000
# Each of: a file's answers, a workbook's rows and texts, and the values searched for questions.
FILE_VALUES = 4_000_000
# A JSON document's text and parsed values together. The texts in it come on top.
JSON_BYTES_IN_MEMORY = 1_700_000_000
# Of a table's columns, only this many are looked at.
FILE_COLUMNS = 1_000
