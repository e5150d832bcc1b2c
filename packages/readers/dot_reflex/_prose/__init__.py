"""The one reader of prose. It goes clause by clause, its vocabulary is data, and what it is unsure of it leaves out."""

from ._acts import verbs_in_name as verbs_in_name
from ._answers import read_answer as read_answer
from ._requests import read_instructions as read_instructions
from ._requests import read_request as read_request
