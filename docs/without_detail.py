"""Doxygen's filter: prints a header without its `detail` namespaces, but for the bases that give public members."""

import re
import sys
from pathlib import Path

DETAIL = re.compile(
    r"^namespace [\w:]*detail \{\n(?:class \w+;\n\}|.*?^\} // namespace \S+)\n", re.MULTILINE | re.DOTALL
)
BASE = re.compile(r"^(?:template <.*>\n)?class (?:strided_memory|texture_base) \{\n(?:.*\n)*?\};\n", re.MULTILINE)


def bases_of(block: re.Match[str]) -> str:
    bases = "".join(BASE.findall(block[0]))
    return f"namespace detail {{\n{bases}}}\n" if bases else ""


print(DETAIL.sub(bases_of, Path(sys.argv[1]).read_text()))
