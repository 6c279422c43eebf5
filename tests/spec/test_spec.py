import json
import random
from contextlib import suppress
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml

from geoml.errors import UserError
from geoml.spec.candidates import TuningBox, candidate_count, tuning_optimizer
from geoml.spec.json_schema import schema_text
from geoml.spec.load import read_document, validate

CONFIGS = sorted((Path(__file__).parents[2] / "configs").glob("*.yaml"))
DATASET = "dataset: {path: lab.csv, target: ucs}\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, *overrides, encoding="utf-8"):
        Path("soil.yaml").write_text(text, encoding=encoding)
        return validate(read_document("soil.yaml", overrides))

    return load


def test_defaults(load):
    spec = load(DATASET)
    assert (spec.name, spec.seed, spec.split.test, spec.split.folds) == ("soil", 0, None, 5)
    assert (spec.models, spec.blend.method, spec.optimizer.name) == (None, "weighted", "auto")
    assert load(DATASET + "models: [rf, cart]").blend is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_guesses_no_types(load, encoding):
    spec = load(
        "dataset: {path: lab.csv, target: NO, features: [010, on, 1e3, 1.10, 2024-01-02, 1:30, σ′v]}\n"
        "optimizer: {name: sa, tolerance: 1e-4, evaluations: 2e3, fallback: no}\nseed: 010",
        encoding=encoding,
    )
    assert spec.dataset.target == "NO"
    assert spec.dataset.features == ("010", "on", "1e3", "1.10", "2024-01-02", "1:30", "σ′v")
    assert (spec.optimizer.tolerance, spec.optimizer.evaluations, spec.optimizer.fallback) == (
        1e-4,
        2000,
        False,
    )
    assert spec.seed == 10


def test_every_mistake_is_reported_at_once_with_its_line(load):
    with pytest.raises(UserError) as caught:
        load(
            DATASET
            + "split:\n  test_szie: 0.3\n"
            + "models:\n  rff: {}\n  rf:\n    grid:\n      ntre: [10]\n"
            + "      mtry:\n        - 2\n        - x\n"
            + "  br: {optimizer: {name: js, betta: 3}}\n"
            + "metrics: [r2, rsme]\nensemble: {method: weigted}\nseed: 1\nseed: 2\n"
        )
    expected = [
        (3, "split.test_szie is not a setting. Did you mean split.test?"),
        (5, "Did you mean rf?"),
        (8, "Did you mean models.rf.grid.ntree?"),
        (11, 'models.rf.grid.mtry is "x", but must be a whole number.'),
        (12, "Did you mean models.br.optimizer.beta?"),
        (13, "Did you mean rmse?"),
        (14, "Did you mean weighted?"),
        (16, "seed is repeated"),
    ]
    for problem, (line, text) in zip(caught.value.problems, expected, strict=True):
        assert problem.startswith(f"soil.yaml:{line}: ")
        assert text in problem


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
THOUSAND = list(range(1, 1001))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOMB, "limit of 100,000 values"),
        ("a: &a [*a]", "limit of"),
        ("a: " + "[" * 5000, "20 levels"),
        ("a: [1\nb: 2", "not valid YAML"),
        (f"models: {{rf: {{grid: {{ntree: {THOUSAND}, mtry: {THOUSAND}}}}}}}", "limit is 10,000"),
        ("models: {rf: {tune: {ntree: [1, 9]}, optimizer: {name: js, iterations: 9000}}}", "limit is 10,000"),
        ("models: {ensemble: {kind: rf}}", "cannot label an entry"),
        ("models: {rf: {tune: {ntree: [0, 9]}}}", "models.rf.tune.ntree"),
        ("split: {folds: 0}", "models: auto needs out-of-sample"),
        ("split: {folds: 0}\nmodels: rf\nensemble: mean", "An ensemble needs out-of-sample"),
        ("split: {folds: 0}\nmodels: {rf: {tune: {ntree: [1, 9]}}}", "tune needs out-of-sample"),
        ("split: {test: 0}\nchecks: [test_r2 > 0]", "there is no test part"),
        ("checks: [test_rsme > 0]", "Did you mean test_rmse"),
        ("split: {test: 0.5, validation: 0.5}", "no rows to train on"),
        ("split: {outer: 5, test: 0.2}", "Keep one"),
        ("split: {test: 0.2, repeats: 3}", "needs a number in split.outer"),
        ("split: {outer: 5}\nranking: {parts: [test]}", "test rows cannot choose"),
        ("models: {gbm: {tune: {learning_rate: [0.01, 1.5]}}}", "learning_rate is 1.5, but must be at most"),
        ("models: {rf: {tune: {mtry: [2.2, 2.8]}}}", "this range holds none"),
        ("models: {mlp: {tune: {hidden: [[2, 6], [2, 4]]}}}", "use grid"),
        ("models: {rf: {params: {ntree: 5}, grid: {ntree: [1, 2]}}}", "under both params and grid"),
        ("models: {rf: {params: {ntree: 5}, tune: {ntree: [1, 2]}}}", "under both tune and params"),
        ("models: {rf: {ntree: 5}}", "go under models.rf.params"),
        ("models: {(mean): {kind: rf}}", "cannot label an entry"),
        ("checks: [r2 > 0]", "Did you mean test_r2"),
        ("split:\n\ttest: 0.3", "Indent with spaces"),
        ('name: "C:\\Users"', "use single quotes"),
        ("split: {test: .nan}", "must be a number"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(load, text, message):
    with pytest.raises(UserError, match=message):
        load(DATASET + text)


def test_anchors_and_merges_work_and_overrides_touch_one_copy(load):
    text = (
        DATASET + "models:\n  a: &base {kind: rf, params: {ntree: 7}}\n  b: {<<: *base, grid: {mtry: [1, 2]}}"
    )
    spec = load(text, "models.a.params.ntree=9")
    assert [entry.params["ntree"] for entry in spec.entries.values()] == [9, 7]


def test_set_replaces_a_rival_split_and_names_itself_in_errors(load):
    assert load(DATASET + "split: {test: 0.3}", "split.outer=4").split.test == 0
    split = load(DATASET + "split: {outer: 4, repeats: 2}", "split.test=0.3").split
    assert (split.outer, split.repeats, split.test) == (None, 1, 0.3)
    assert load(DATASET + "optimizer: js", "optimizer.beta=4").optimizer.beta == 4
    with pytest.raises(UserError, match=r"--set split.tst=1: split.tst is not a setting"):
        load(DATASET, "split.tst=1")


def test_set_wins_over_what_the_file_says_against_it(load):
    text = DATASET + "optimizer: {name: js, beta: 5, population: 9}\n"
    text += "models: {rf: {grid: [{ntree: [1, 2], mtry: [1, 2]}], tune: {min_leaf: [1, 5]}}}"
    spec = load(text, "optimizer.name=pso", "models.rf.params.ntree=7", "models.rf.params.min_leaf=2")
    entry = spec.entries["rf"]
    assert (spec.optimizer.name, spec.optimizer.population) == ("pso", 9)
    assert (entry.params["ntree"], entry.grid, entry.tune) == (7, ({"mtry": (1, 2)},), {})
    with pytest.raises(UserError, match="beta is not a setting"):
        load(text, "optimizer.name=pso", "optimizer.beta=4")
    split = load(DATASET + "split: {outer: 4, repeats: 2}", "split.outer=0").split
    assert (split.outer, split.repeats, split.test) == (None, 1, None)


@pytest.mark.parametrize("models", ["rf", "[rf]", "{rf: {params: , grid: }}"])
def test_set_adds_an_entry_to_any_form_of_models(load, models):
    assert list(load(f"{DATASET}models: {models}", "models.cart.params.max_depth=2").entries) == [
        "rf",
        "cart",
    ]


def test_a_windows_path_is_found_anywhere(load, tmp_path):
    assert load(r"dataset: {path: data\lab.csv, target: ucs}").dataset.path == str(tmp_path / "data/lab.csv")


def test_a_grid_from_python_may_be_an_array_or_a_range():
    grid = {"ntree": np.arange(2, 4), "mtry": range(1, 3)}
    spec = validate(read_document(yaml.safe_load(DATASET) | {"models": {"rf": {"grid": grid}}}))
    assert spec.entries["rf"].grid == ({"ntree": (2, 3), "mtry": (1, 2)},)


def test_a_wide_range_of_whole_numbers_is_rounded_throughout(load):
    entry = load(DATASET + "models: {rf: {tune: {max_rows: [10, 500000]}}}").entries["rf"]
    assert TuningBox(entry, {}).point_at([0.0859]) == {"max_rows": 42959}


def test_tuning_inherits_no_budget_and_rounds_whole_numbers(load):
    spec = load(
        DATASET + "optimizer: {name: js, population: 85, iterations: 1000, beta: 5}\n"
        "models: {rf: {tune: {ntree: [2, 4], mtry_share: {low: 0.01, high: 1, log: true}}}}"
    )
    entry = spec.entries["rf"]
    assert (candidate_count(entry, spec.optimizer), tuning_optimizer(entry, spec.optimizer).beta) == (60, 5)
    points = [TuningBox(entry, {}).point_at([share, share]) for share in (0, 0.5, 1)]
    assert [tuple(point.values()) for point in points] == [(2, 0.01), (3, 0.1), (4, 1)]


def test_the_flagship_has_the_papers_candidates():
    spec = validate(read_document(CONFIGS[0].with_name("grout_wae_js.yaml")))
    assert [candidate_count(entry, spec.optimizer) for entry in spec.entries.values()] == [7, 12, 15, 15, 15]


def test_any_value_anywhere_is_a_spec_or_a_clear_refusal(load):
    rng = random.Random(0)
    odd = [
        None,
        "",
        "x",
        -1,
        0,
        1e99,
        [],
        {},
        [[]],
        [None],
        {"x": {}},
        [{"kind": []}],
        True,
        "auto",
        {"name": []},
    ]

    def slots(node):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from slots(node[key])

    originals = [json.dumps(yaml.safe_load(path.read_bytes())) for path in CONFIGS]
    refused = 300
    for _ in range(300):
        content = json.loads(rng.choice(originals))
        holder, key = rng.choice(list(slots(content))[:: rng.choice([1, 3])])
        holder[key] = rng.choice(odd)
        with suppress(UserError):
            validate(read_document(content))
            refused -= 1
    assert 100 < refused < 300


def test_the_json_schema_takes_the_examples_and_refuses_mistakes():
    validator = jsonschema.Draft202012Validator(json.loads(schema_text()))
    for path in CONFIGS:
        assert not list(validator.iter_errors(yaml.safe_load(path.read_bytes()))), path.name
    for mistake in (
        "split: {tst: 1}",
        "models: {rf: {grid: {ntre: [1]}}}",
        "optimizer: {name: pso, beta: 1}",
    ):
        assert not validator.is_valid(yaml.safe_load(DATASET + mistake)), mistake
