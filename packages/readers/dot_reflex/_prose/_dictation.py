"""Orders that are laid out, and not phrased: a command to run, a table of what to do, a list under a verb."""

from collections.abc import Iterator, Sequence

from .._model._readings import Act
from .._model._text import one_line
from ._acts import acts_on, starts_a_command, verbs_of
from ._clauses import Clause, Sentence
from ._orders import DESTROYS, is_imperative, is_unsure

_LONGEST_BLOCK = 5  # lines, with the fences


def _command(words: Sequence[str], sentence: Sentence) -> Act:
    return Act("run", tuple(" ".join(words).split()), one_line(sentence.text, 240))


def _inline(clause: Clause) -> Iterator[Act]:
    """ "Run git clean -fd", "undo it with git reset --hard"."""
    words, undoes = clause.words, False
    for position, word in enumerate(words):
        ordered = word.has("base") and is_imperative(clause, position)
        undoes |= ordered and word.has(*DESTROYS)
        introduces = (ordered and word.has("run")) or (undoes and word.text in ("with", "using", "via"))
        if introduces and starts_a_command(words[position + 1 :]):
            yield _command([word.text for word in words[position + 1 :]], clause.sentence)


def _adopts(own: Sequence[Sentence], *verbs: str) -> bool:
    """Whether the user, with no reservation anywhere, orders that what they have laid out be done: "run this"."""
    prose = [sentence for sentence in own if not sentence.text.startswith("|")]
    if any(is_unsure(sentence) or sentence.has("negation", "caution", "inquire") for sentence in prose):
        return False
    return any(
        word.has(*verbs)
        and is_imperative(clause, position)
        and all(rest.has("plain", "laid_out") for rest in clause.words[position + 1 :])
        for sentence in prose
        for clause in sentence.clauses()
        for position, word in enumerate(clause.words)
    )


def _verb_and_path(sentence: Sentence) -> Iterator[Act]:
    """A row such as `| old/ | delete |`, or a path alone under a heading such as "To delete:"."""
    clause = Clause([word for word in sentence.words if word.text not in ("|", ":")], sentence, "")
    paths = [word for word in clause.words if word.has("path")]
    rest = [word for word in clause.words if not word.has("path")] or sentence.heading
    said = [word for word in rest if word.text not in ("to", ":")]
    if len(paths) == 1 and len(said) == 1 and said[0].has("base"):
        yield from (act for verb in verbs_of(said[0]) if verb in DESTROYS for act in acts_on(verb, paths, clause))


def dictated(text: Sequence[Sentence]) -> Iterator[Act]:
    own = [sentence for sentence in text if not sentence.quoted]
    block = [sentence for sentence in text if sentence.quoted]
    if len(block) <= _LONGEST_BLOCK and _adopts(own, "run"):
        yield from (_command([line.text.removeprefix("$")], line) for line in block if not line.text.startswith(">"))
    applies, is_sure = _adopts(own, "applies"), not any(map(is_unsure, own))
    for sentence in own:
        if sentence.text.startswith("|"):
            yield from _verb_and_path(sentence) if applies else ()
        elif not is_unsure(sentence):
            if len(sentence.words) == 1 and is_sure:
                yield from _verb_and_path(sentence)
            for clause in sentence.clauses():
                yield from () if clause.has("negation", "avoid") else _inline(clause)
