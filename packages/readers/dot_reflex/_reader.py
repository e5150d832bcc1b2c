"""The readers behind core's `Reader` port. Each is imported when first used, since most events need none."""

from ._model._readings import Act, Claims, EditKind, Report, Request


class TextReader:
    def request(self, text: str) -> Request:
        from ._prose import read_request

        return read_request(text)

    def instructions(self, text: str) -> tuple[Act, ...]:
        from ._prose import read_instructions

        return read_instructions(text)

    def answer(self, text: str) -> Claims:
        from ._prose import read_answer

        return read_answer(text)

    def verbs_in_name(self, tool: str) -> list[str]:
        from ._prose import verbs_in_name

        return verbs_in_name(tool)

    def report(self, output: str) -> Report:
        from ._reports._runner_output import read_report

        return read_report(output)

    def edit_kind(self, path: str, old_text: str = "", new_text: str = "") -> EditKind:
        from ._edit_kinds import edit_kind

        return edit_kind(path, old_text, new_text)

    def leaves_a_stub(self, text: str) -> bool:
        from ._edit_kinds import leaves_a_stub

        return leaves_a_stub(text)
