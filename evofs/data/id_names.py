"""What the name of a column says about whether it is an identifier."""

import re

ROW_NUMBERS, IDENTIFIER = "row numbers", "an identifier"
#: Names that mean an id whatever the values are, and those that do if no value repeats.
ID = re.compile(r"id|uuid|guid|file_?(?:name|path)?|instance_?name", re.IGNORECASE)
ID_IF_UNIQUE = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|idx|nr|no\.?|key)|id[\W_].*|index|level_0|row.?(?:names?|num\w*)?|#|unnamed: \d+"
    r"|\.\.\.1|(?:sample|subject|patient|case|record|instance|obs|serial).?(?:id|code|number|code.number)?"
    r"|(?:order|invoice|ticket|account|customer|transaction|claim|policy).?(?:code|num|number))"
    r"|.*[a-z](?:Id|ID)"
)
#: Names of real quantities that may well count up.
QUANTITY = re.compile(r"year|age|day|week|month|time|dose", re.IGNORECASE)
