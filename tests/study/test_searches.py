from studies import lab_table, run_study, write_study

from geoml.study.fitting.planning import estimated_seconds
from geoml.study.prepare import prepare

PLANE = {"kind": "curve", "params": {"formula": "a*cement + b*water + c"}}


def test_rounding_noise_on_exact_data_is_no_fallback(tmp_path):
    frame = lab_table().eval("ucs = 2*cement + 3*water + 1")
    models = {
        "converged": PLANE | {"optimizer": "pso"},
        "cut_short": PLANE | {"optimizer": {"name": "pso", "iterations": 3}},
    }
    searches = run_study(tmp_path, frame, models=models).table("optimizers").set_index("model")
    assert searches["fallback"].to_dict() == {"converged": False, "cut_short": True}
    assert searches.loc["converged", "gap"] == 0


def test_a_curves_estimate_follows_its_optimizers_budget(tmp_path):
    def estimate(optimizer):
        return estimated_seconds(prepare(write_study(tmp_path, models={"m": PLANE}, optimizer=optimizer)))

    assert estimate("auto") < estimate("js") < estimate({"name": "js", "repeats": 30}) / 5


def tuned(*optimizers):
    entry = {"kind": "svr", "tune": {"C": [0.1, 30], "gamma": [0.01, 3]}}
    return {name: entry | {"optimizer": {"name": name, "evaluations": 12}} for name in optimizers}


def test_tuning_delivers_and_records_what_its_optimizer_did(tmp_path):
    run = run_study(tmp_path, models=tuned("pso", "gwo"), metrics=["bias", "a10"], split={"folds": 2})
    searches = run.table("optimizers").set_index("model")
    assert run.table("leaderboard").set_index("model")["cv_rmse"].to_dict() == searches["objective"].to_dict()
    assert (searches["best_known"] == searches["objective"].min()).all()
    assert searches["gap"].min() == 0 < searches["gap"].max()
    assert run.table("candidates").query("candidate == 0")["params"].nunique() == 2
    assert run.spec.entries["pso"].optimizer.population == 4
    assert run.spec.ranking.tuned == "best"


def test_a_spec_s_own_ranking_chooses_among_tuned_candidates(tmp_path):
    models = {"cart": {"tune": {"max_depth": [1, 5]}, "optimizer": {"name": "random", "evaluations": 30}}}
    frame = lab_table().assign(ucs=lambda rows: rows["ucs"] + 300 * (rows.index % 2))
    candidates = run_study(tmp_path, frame, models=models, ranking={"parts": "train"}).table("candidates")
    assert (
        candidates["selected"].idxmax() == candidates["train_rmse"].idxmin() != candidates["cv_rmse"].idxmin()
    )
