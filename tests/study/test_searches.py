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
