"""The code by which a hospital's systems know a result or an order."""

import re
from typing import NamedTuple

LOINC = "http://loinc.org"
_LOINC_CODE = re.compile(r"\d{1,7}-\d")


class Code(NamedTuple):
    """`system` is empty for a local code that names none.

    >>> Code.read("718-7")
    Code(system='http://loinc.org', code='718-7')
    >>> str(Code.read("http://loinc.org|718-7")), str(Code.read("urn:lab|HB"))
    ('718-7', 'urn:lab|HB')
    """

    system: str
    code: str

    @classmethod
    def read(cls, text: str) -> "Code":
        """From a LOINC code, or from `system|code`."""
        system, bar, code = (part.strip() for part in text.rpartition("|"))
        return cls(LOINC if not bar and _LOINC_CODE.fullmatch(code) else system, code)

    def __str__(self) -> str:
        return self.code if Code.read(self.code) == self else f"{self.system}|{self.code}"
