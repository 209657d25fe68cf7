"""Input past a limit gets a short refusal, from a process whose memory and time are capped.

Past a cap the process dies of a signal, which no case accepts.
"""

import resource
import subprocess
import sys

import pytest

# The allocator reserves by the gigabyte, and what it reserves counts.
MOST_MEMORY = 3 << 30
# Seconds of processor time, which a build without optimisation also keeps to.
MOST_TIME = 20
DEEP = 50_000


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_TIME, MOST_TIME))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def capped(folder, *arguments):
    """The command's exit status, and all that it said."""
    command = [sys.executable, "-m", "weirline", *arguments, "--target", "memory"]
    done = subprocess.run(command, cwd=folder, preexec_fn=cap, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def assert_refused(outcome, *words):
    status, said = outcome
    assert status in (1, 2), said[:2000]
    assert all(it in said for it in ["limit_exceeded", *words]), said[:2000]
    assert len(said) < 4000, "the refusal repeats the input"


def nested(opening, core, closing, depth=DEEP):
    return opening * depth + core + closing * depth


def doubling(first, step):
    loop = f"{{% for _ in range(64) %}}{{% set it.x = {step} %}}{{% endfor %}}"
    return f"{{% set it = namespace(x={first}) %}}{loop}{{{{ it.x }}}}"


def alias_bomb():
    """Ten lines that stand for a billion strings."""
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 10)]
    return "\n".join(["a0: &a0 laugh", *levels, ""])


TEMPLATES = {
    "gigabytes of output": (
        "{% for _ in range(100000) %}{{ 'x' * 1000000 }}{% endfor %}",
        "100 MB",
    ),
    "gigabytes in a block": (
        "{% set x %}{% for _ in range(100000) %}{{ 'x' * 1000000 }}{% endfor %}{% endset %}",
        "100 MB",
    ),
    "gigabytes in many strings": (
        "{% set all = [] %}{% for n in range(1000) %}{% do all.append('x' * 40000000 ~ n) %}"
        "{% endfor %}",
        "1000 MB",
    ),
    "a huge range": ("{{ range(10 ** 12) | list }}", "1000000 numbers"),
    "a multiplied string": ("{{ 'x' * 10 ** 11 }}", "100 MB"),
    "a multiplied list": ("{{ [0] * 10 ** 11 }}", "5000000 items"),
    "a padded string": ("{{ 'x'.ljust(10 ** 11) }}", "100 MB"),
    "a doubling string": (doubling("'x'", "it.x ~ it.x"), "100 MB"),
    "a doubling list": (doubling("[0]", "it.x + it.x"), "5000000 items"),
    "a doubling tree": (doubling("'x' * 1000", "[it.x, it.x]"), "100 MB"),
    "a macro that calls itself": ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "250 levels"),
    # Work on a long text spends steps fast. Empty rounds would take minutes without optimisation.
    "an endless loop": (
        "{% set all = [0] %}{% for n in all %}{% do all.append(('x' * 100000) | length) %}"
        "{% endfor %}",
        "50000000 steps",
    ),
    "deep data": (
        "{% set it = namespace(x=0) %}{% for _ in range(50000) %}{% set it.x = [it.x] %}"
        "{% endfor %}{{ it.x | tojson }}",
        "200 levels",
    ),
    "deep brackets": ("{{ " + nested("(", "1", ")") + " }}", "more than 2000"),
    "deep blocks": (nested("{% if true %}", "1", "{% endif %}"), "more than 2000"),
}


@pytest.mark.parametrize("case", TEMPLATES)
def test_a_template_is_refused(folder, case):
    template, reason = TEMPLATES[case]
    (folder / "models/huge.sql").write_text(template)
    assert_refused(capped(folder, "compile", "-s", "huge"), "models/huge.sql", reason)


@pytest.mark.parametrize(
    ("function", "text"),
    [("fromjson", nested("[", "", "]", 5000)), ("fromyaml", alias_bomb())],
    ids=["deep JSON", "an alias bomb"],
)
def test_text_past_a_limit_gives_the_default_as_broken_text_does(folder, function, text):
    (folder / "models/huge.sql").write_text(f"{{{{ {function}({text!r}, 'unread') }}}}")
    assert capped(folder, "compile", "-s", "huge") == (0, "unread\n")


DOCUMENTS = {
    "an alias bomb": (alias_bomb(), "64 MB"),
    "deep lists": ("a: " + nested("[", "", "]"), "100 levels"),
    "deep blocks": ("a:\n" + "- " * DEEP + "1", "100 levels"),
}


@pytest.mark.parametrize(
    ("path", "case"),
    [("models/huge.yml", it) for it in DOCUMENTS]
    + [(it, "an alias bomb") for it in ("dbt_project.yml", "profiles.yml", "weirline.yml")],
)
def test_yaml_is_refused(folder, path, case):
    text, reason = DOCUMENTS[case]
    with (folder / path).open("a") as file:
        file.write("\n" + text)
    assert_refused(capped(folder, "parse"), path, reason)


@pytest.mark.parametrize(
    ("text", "reason"),
    [(alias_bomb(), "64 MB"), (nested('{"a":', "1", "}", 20_000), "100 levels")],
    ids=["an alias bomb", "deep JSON"],
)
def test_vars_are_refused(folder, text, reason):
    assert_refused(capped(folder, "parse", "--vars", text), "--vars", reason)


@pytest.mark.parametrize("path", ["models/huge.sql", "models/huge.yml"])
def test_a_file_larger_than_memory_is_refused_unread(folder, path):
    with (folder / path).open("w") as sparse:
        sparse.truncate(2 * MOST_MEMORY)
    assert_refused(capped(folder, "parse"), path, "64 MB")


def test_a_deep_selector_is_refused(folder):
    definition = nested("{union: [", "orders", "]}")
    (folder / "selectors.yml").write_text(f"selectors: [{{name: s, definition: {definition}}}]")
    assert_refused(capped(folder, "ls", "--selector", "s"), "selectors.yml", "100 levels")


@pytest.mark.parametrize(("levels", "uses"), [(5000, 1), (40, 2)], ids=["chained", "doubling"])
def test_selectors_that_name_each_other_are_followed(folder, levels, uses):
    lines = ["selectors:", "- {name: s0, definition: orders}"]
    for n in range(1, levels + 1):
        parts = ", ".join([f"{{method: selector, value: s{n - 1}}}"] * uses)
        lines.append(f"- {{name: s{n}, definition: {{union: [{parts}]}}}}")
    (folder / "selectors.yml").write_text("\n".join(lines))
    status, said = capped(folder, "ls", "--selector", f"s{levels}")
    assert status == 0, said[:2000]
    assert "shop.orders" in said


@pytest.mark.parametrize("verb", [["lineage", "huge.id"], ["check"]], ids=["lineage", "check"])
@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        (nested("select id from (", "select 1 as id", ") as t", 5000), "more than 64 deep"),
        (f"select {'1 + ' * DEEP}1 as id", "more than 10000 terms"),
    ],
    ids=["subqueries", "operators"],
)
def test_deep_sql_is_named_as_unread(folder, verb, sql, reason):
    (folder / "models/huge.sql").write_text(sql)
    status, said = capped(folder, *verb)
    assert status == 0, said[:2000]
    assert "models/huge.sql" in said and reason in said


def test_what_is_large_and_within_the_limits_compiles_under_the_same_caps(folder):
    (folder / "models/large.yml").write_text(
        f"models: [{{name: large, config: {{meta: {{a: {nested('[', '', ']', 90)}}}}}}}]"
    )
    (folder / "models/large.sql").write_text("""
        {% macro down(n) %}{{ down(n - 1) if n else 'bottom' }}{% endmacro %}
        select '{{ down(200) }} {{ range(1000000) | length }} {{ ('x' * 90000000) | length }}'""")
    status, said = capped(folder, "compile", "-s", "large")
    assert status == 0, said
    assert "bottom 1000000 90000000" in said
