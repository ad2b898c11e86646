import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "logtopics"
# Each may import those before it.
LAYERS = """
    errors arrays durations globs jit sieve settings tokens formats sources scanner topics state
    values clusters mining signals queries metrics report service api cli __init__ __main__
""".split()


def test_imports_go_one_way_and_only_the_state_has_sql():
    for file in PACKAGE.rglob("*.py"):
        layer, source = file.relative_to(PACKAGE).parts[0].removesuffix(".py"), file.read_text()
        source = re.sub(r"if TYPE_CHECKING:.*\n(?:    .*\n)+", "", source)
        imported = re.findall(
            r"^\s*(?:lazy )?(?:from|import) logtopics(?:\.| import )([a-z_]+)", source, re.M
        )
        assert set(imported) <= set(LAYERS[: LAYERS.index(layer) + 1]), file
        assert layer == "state" or not re.search(r"\.execute(?:many|script)?\(", source), file
