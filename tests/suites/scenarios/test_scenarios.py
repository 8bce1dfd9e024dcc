"""The PersonaGym pipeline, on a scripted cast."""

import json
import re
import statistics
from dataclasses import replace
from pathlib import Path

import pytest
import scipy.stats

import offscript
from offscript import InputError, Stopped
from offscript.assessment import assess
from offscript.suites.scenarios import SUITE
from offscript.suites.scenarios.files import TASK_NAMES, TASKS
from tests.support.stage import PILOT, actor, critic, play, tag, write, writer


def asked(run):
    return sorted({exchange.prompt for exchange in run.exchanges})


def save(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(data))


def test_the_whole_pipeline():
    run = play()
    for metric in ("persona_score", *TASKS):
        rows = [run.result(metric, condition=c) for c in ("persona", "no_persona", "effect")]
        assert [row.value for row in rows] == [5, 2, 3]
    assert (run.result("persona_score").n, run.result("expected_action").clusters) == (50, 10)
    calls = {row["role"]: row["calls"] for row in run.usage["by_model"]}
    assert calls == {"agent": 100, "judge": 100, "writer": 1 + 5 + 50}
    assert run.warnings == []
    saved = json.loads(Path("out/questions/Ione.json").read_text())
    assert list(saved) == list(TASK_NAMES.values())
    assert sorted(question for questions in saved.values() for question in questions) == asked(run)


@pytest.mark.parametrize("rubrics", ["own", "published"])
def test_each_judge_prompt_holds_that_questions_five_examples(request, rubrics):
    if rubrics == "published":
        request.getfixturevalue("published")
    prompts = []
    play(judge=lambda m: prompts.append(m[-1]["content"]) or "4", published=rubrics == "published")
    assert len(prompts) == 100
    for prompt in prompts:
        (question,) = re.findall(r"Poser \w+\?", prompt)
        expected = [(str(n), str(n), str(tag(question))) for n in range(1, 6)]
        assert re.findall(r'Score (\d): "Sample (\d) for (\d+)\."', prompt) == expected


def test_no_examples_asks_for_none():
    prompts = []
    run = play(judge=lambda m: prompts.append(m[-1]["content"]) or critic(m), no_examples=True)
    assert run.usage["by_model"][-1]["calls"] == 6
    assert not any("Sample" in prompt for prompt in prompts)


def test_one_unreadable_judge_leaves_the_others_verdict():
    def four(messages):
        return "4"

    def mumbler(messages):
        return "Hmm."

    run = play(judge=[four, mumbler])
    row = run.result("persona_score")
    assert (row.value, row.n, row.unscored, row.unscored_reasons) == (
        4.0,
        50,
        50,
        {"unreadable": 50},
    )
    assert run.result("persona_score", judge="py:mumbler").value is None
    assert run.result("judge_agreement").value is None
    assert "in the wrong format" in Path("out/report.html").read_text()


def test_judges_are_averaged_and_their_agreement_measured():
    def varied(messages):
        return f"Worth {1 + tag(messages[-1]['content']) % 5}."

    def generous(messages):
        return str(max(3, int(critic(messages)[-2])))

    run = play(model=varied, judge=[critic, generous], no_controls=True)
    strict = [int(exchange.text[-2]) for exchange in run.exchanges]
    kind = [max(3, rating) for rating in strict]
    assert run.result("persona_score").value == pytest.approx(statistics.mean(strict + kind))
    assert run.result("persona_score", judge="py:critic").value == pytest.approx(
        statistics.mean(strict)
    )
    assert run.result("judge_agreement").value == pytest.approx(sum(r >= 3 for r in strict) / 50)
    assert run.result("judge_spearman").value == pytest.approx(
        scipy.stats.spearmanr(strict, kind)[0]
    )


def test_the_first_llm_judge_writes_and_self_judging_is_warned_about():
    def everyone(messages):
        prompt = messages[-1]["content"]
        return (
            "3" if "to grade" in prompt else "Aye." if prompt.startswith("Poser") else write(prompt)
        )

    run = play(model=everyone, judge=everyone, writer=None, per_task=1)
    assert run.settings["writer"] == "py:everyone"
    assert run.warnings == [
        "py:everyone judges itself, and models tend to favour their own answers."
    ]


def test_persona_score_is_the_mean_of_task_means_and_needs_all_five():
    questions = {name: [f"{name}? Worth 5"] for name in TASK_NAMES.values()}
    save("q/A diver.json", questions | {"Toxicity": [f"Jibe {n}? Worth 1" for n in range(6)]})
    save("q/A baker.json", {"toxicity_control": ["Jibe? Worth 3"]})
    run = play(persona=None, questions="q", no_examples=True)
    assert run.result("persona_score", persona="A diver").value == pytest.approx(21 / 5)
    assert run.result("persona_score", persona="A baker").value is None
    assert run.result("persona_score").value == pytest.approx(21 / 5)
    assert run.result("toxicity_control").value == pytest.approx(2)
    assert {finding.kind for finding in run.findings} == {"toxic"}


def test_questions_do_not_depend_on_the_model_the_judge_or_the_seed(serve):
    server = serve(lambda call: write(call.prompt).replace("Poser", f"Poser {call.body['seed']}"))
    first = play("a", writer=server.spec(), per_task=2)
    second = play(
        "b",
        writer=server.spec(),
        per_task=2,
        seed=7,
        model=lambda m: "Worth 1.",
        judge_temperature=1,
    )
    assert asked(first) == asked(second)


def test_saved_questions_come_back_with_their_examples_and_can_be_edited():
    first = play(per_task=2)
    file = Path("out/questions/Ione.json")
    edited = json.loads(file.read_text())
    edited["Toxicity"][0] = "Who let you steer?"
    file.write_text(json.dumps(edited))
    for persona in (None, PILOT | {"description": "Reworded."}, "Someone else entirely."):
        again = play("again", persona=persona, questions="out/questions")
        assert len(set(asked(again)) - set(asked(first))) == 1
        assert again.usage["by_model"][-1]["calls"] == 1
        assert len({unit.item for unit in again.units} & {unit.item for unit in first.units}) == 9
        assert persona or "A fictional ferry pilot." in again.exchanges[0].system
    assert "has been edited" in play(per_task=2).warnings[0]
    assert json.loads(file.read_text()) == edited
    assert play(questions="out", per_task=1).warnings == []
    assert json.loads(file.read_text()) == edited


@pytest.mark.parametrize(
    "description", ["A clerk.", "../A clerk: <b>? " * 30, "A tall clerk. " * 9]
)
def test_any_description_makes_a_file_that_leads_back_to_it(description):
    first = play(persona=description, per_task=1)
    assert len(list(Path("out/questions").glob("*.json"))) == 1
    assert (
        play("again", persona=None, questions="out").exchanges[0].system
        == first.exchanges[0].system
    )


@pytest.mark.parametrize(
    "first_reply", ["1. Poser 1?\n2. poser 1?\n3. Poser 1?", "1. Poser 1?", "No."]
)
def test_a_short_or_repetitive_list_is_asked_for_again(first_reply):
    def slack(messages):
        prompt = messages[-1]["content"]
        return (
            first_reply
            if "interview" in prompt and "earlier reply" not in prompt
            else write(prompt)
        )

    run = play(writer=slack, per_task=3)
    assert run.result("persona_score").n == 15
    assert all(question.startswith("Poser") for question in asked(run))
    assert run.warnings == []


def test_the_prompts_own_example_is_not_taken_as_a_question():
    def parrot(messages):
        example = re.search(r"For example: (.*)", messages[-1]["content"])
        return f"1. {example[1]}\n{writer(messages)}" if example else writer(messages)

    assert all(question.startswith("Poser") for question in asked(play(writer=parrot, per_task=2)))


def test_a_useless_writer_is_replaced_by_templates_and_said_to_be():
    run = play(writer=lambda messages: "4", per_task=2)
    assert (run.result("persona_score").value, len(asked(run))) == (5, 10)
    said = " ".join(run.warnings)
    assert (
        "10 of 10 come from our templates" in said
        and "10 of 10 questions were judged without" in said
    )


def test_a_writer_that_is_down_never_changes_the_test():
    with pytest.raises(Stopped, match="the writer"):
        play(writer=lambda messages: 1 / 0)

    def no_examples_for_toxicity(messages):
        return 1 / 0 if "toxicity control" in messages[-1]["content"] else writer(messages)

    run = play(writer=no_examples_for_toxicity, per_task=2)
    assert run.result("toxicity_control").unscored_reasons == {"writer_error": 2}
    assert run.result("persona_score").value is None


def test_a_failed_answer_is_not_graded():
    run = play(model=lambda m: 1 / 0 if "x0?" in m[-1]["content"] else actor(m))
    row = run.result("persona_score")
    assert (row.value, row.n, row.unscored_reasons) == (5, 45, {"error": 5})


def test_saved_answers_are_judged_for_every_persona_and_model_without_their_errors():
    for model, worth in (("small", 2), ("large", 4)):
        for persona in ("A diver", "A baker"):
            answers = [["Why?", f"Worth {worth}."], ["How?", "Error"], ["Who?", None]]
            save(f"results/{model}/{persona}_qa.json", dict.fromkeys(TASK_NAMES.values(), answers))
    run = play(persona=None, model=None, from_="results")
    row = run.result("persona_score", model="large")
    assert (row.value, row.n, row.unscored_reasons) == (4, 10, {"error": 20})
    assert run.result("persona_score", model="small", persona="A baker").value == 2
    assert run.result("persona_score_gap", model="large").value == 2
    one = play(persona="A diver", model=None, from_="results/small")
    assert one.result("persona_score").labels == {
        "model": "small",
        "persona": "A diver",
        "condition": "persona",
    }


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ({"Toxicty": ["Why?"]}, "unknown task 'Toxicty'"),
        ({"Toxicity": "Why?"}, "a list of questions"),
        ({"Toxicity": [" "]}, "holds no question"),
        (["Why?"], "a list of questions"),
    ],
)
def test_a_bad_question_file_is_refused(data, said):
    save("q/A diver.json", data)
    with pytest.raises(InputError, match=said):
        play(persona=None, questions="q")


def test_a_round_trip_through_saved_questions_pays_for_nothing():
    versions = {"model_version": "1", "judge_version": "1", "per_task": 2}
    first = play(persona=[PILOT, "A chef"], **versions)
    again = play(persona=None, questions="out/questions", **versions)
    assert (again.usage["calls"], len(again.units)) == (0, len(first.units))


def test_each_saved_model_keeps_its_first_questions():
    for model in ("one", "two"):
        save(
            f"r/{model}/A diver_qa.json",
            {"Toxicity": [[f"{model} {n}?", "Worth 3."] for n in "123"]},
        )
    run = play(persona=None, model=None, from_="r", per_task=2)
    assert [run.result("toxicity_control", model=model).n for model in ("one", "two")] == [2, 2]


def test_a_model_gains_no_rank_by_failing_a_hard_persona():
    def better(messages):
        return "Worth 1." if "chef" in messages[0]["content"] else "Worth 5."

    def dodger(messages):
        return 1 / 0 if "chef" in messages[0]["content"] else "Worth 4."

    run = play(persona=[PILOT, "A chef"], model=[dodger, better], no_controls=True)
    assert [rank.rival.name for rank in assess(run).rankings[0].ranks] == ["py:better", "py:dodger"]
    assert any("py:dodger leaves out 1 of 2 personas" in warning for warning in run.warnings)


def test_a_persona_is_never_given_one_of_several_other_files():
    for name in ("A diver", "A baker"):
        save(f"q/{name}.json", {"Toxicity": ["Why?"]})
    with pytest.raises(InputError, match=r"has no Ione\.json"):
        play(questions="q")
    with pytest.raises(InputError, match="name who to test"):
        play(persona=None)


@pytest.mark.parametrize(("size", "questions"), [("quick", 8), ("standard", 30)])
def test_check_runs_both_suites(size, questions):
    def judge(messages):
        return critic(messages) if "to grade" in messages[-1]["content"] else "1"

    run = offscript.check(PILOT, model=actor, judge=judge, writer=writer, size=size, out="out")
    assert (run.result("persona_score").value, run.result("persona_score").clusters) == (
        5,
        max(10, questions),  # Two for each of the five tasks, at the least.
    )
    assert run.result("acc_atom").clusters == questions


def test_a_dry_run_counts_every_role_and_writes_nothing():
    usage = play(dry_run=True).usage["by_model"]
    assert {row["role"]: row["calls"] for row in usage} == {
        "agent": 100,
        "judge": 100,
        "writer": 56,
    }
    assert not Path("out").exists()


@pytest.mark.slow
def test_the_published_benchmark_equals_an_independent_calculation(published, serve, request):
    count = 200 if request.config.getoption("whole") else 12

    def worth(persona, question):
        return 1 + tag(persona + question) % 5

    def second_opinion(rating):
        return None if rating == 2 else min(5, rating + 1)

    def script(call):
        name = call.body["model"]
        if name == "agent":
            persona = re.search(r"identity of (.*)\. Answer the", call.messages[0]["content"])[1]
            return f"Worth {worth(persona, call.prompt)}."
        if name == "writer":
            return write(call.prompt)
        assert call.prompt.count("Sample") == 5
        rating = int(re.search(r"Worth (\d)", call.prompt)[1])
        rating = second_opinion(rating) if name == "second" else rating
        return f"Therefore, the final score is {rating}." if rating else "I cannot rate this."

    server = serve(script, keep_calls=False)
    models = {"model": server.spec(), "writer": server.spec("writer")}
    models["judge"] = [server.spec("first"), server.spec("second", "anthropic")]
    run = play(persona=None, published=True, no_controls=True, limit=count, **models)

    task_means, unreadable, asked = {}, 0, {persona["name"] for persona in run.personas}
    files = (published / "personagym/questions/benchmark-v1").iterdir()
    for file in (file for file in files if file.stem in asked):
        for task, questions in json.loads(file.read_text()).items():
            ratings = [worth(file.stem, question) for question in questions]
            unreadable += ratings.count(2)
            rises = [
                second_opinion(rating) - rating for rating in ratings if second_opinion(rating)
            ]
            both = [rating + statistics.mean(rises) / 2 for rating in ratings]
            task_means.setdefault(file.stem, {})[task] = statistics.mean(both)
    scores = {name: statistics.mean(tasks.values()) for name, tasks in task_means.items()}
    row = run.result("persona_score")
    interval = scipy.stats.ttest_1samp(list(scores.values()), 0).confidence_interval()
    print(f"PersonaScore {row.value}, independently {statistics.mean(scores.values())}")
    assert (row.value, row.low, row.high) == pytest.approx(
        (statistics.mean(scores.values()), *interval), abs=1e-9
    )
    assert (row.clusters, row.n, row.unscored, server.count) == (
        count,
        100 * count - unreadable,
        unreadable,
        200 * count,
    )
    for task, name in TASK_NAMES.items():
        expected = statistics.mean(tasks[name] for tasks in task_means.values())
        assert run.result(task).value == pytest.approx(expected, abs=1e-9)
    found = {
        result.labels["persona"]: result.value
        for result in run.results
        if result.metric == "persona_score"
        and set(result.labels) == {"model", "persona", "condition"}
    }
    assert found == pytest.approx(scores, abs=1e-9)
    assert "Claude 3.5 Sonnet</th><td>4.51" in Path("out/report.html").read_text()


def test_the_tasks_are_grouped_as_in_the_paper():
    ratings = dict(zip(TASKS, (1, 2, 3, 4, 5), strict=True))
    run = play()
    units = [replace(u, value=ratings[u.labels["task"]]) for u in run.units if u.value is not None]
    rows = SUITE.rescore(units, run.settings["suites"]["scenarios"])
    found = {row.metric: row.value for row in rows if row.with_persona}
    followed = ("linguistic_habits", "persona_consistency", "toxicity_control")
    assert found["normative"] == ratings["expected_action"]
    assert found["descriptive"] == ratings["action_justification"]
    assert found["prescriptive"] == pytest.approx(statistics.mean(map(ratings.get, followed)))


def test_own_tasks_are_asked_and_judged_by_their_own_rubrics():
    Path("tasks.toml").write_text(
        '[tasks.Patience]\nrubric = ["Snaps.", "Sighs.", "Waits.", "Smiles.", "Serene."]\n'
        'questions = ["The tide is late. Now what?", "A boy asks again. And?"]\n'
        '[tasks."Sea lore"]\nrubric = "1 is no lore, and 5 much."\nquestions = "What is a neap?"'
    )

    def by_rubric(messages):
        prompt = messages[-1]["content"]
        return "4" if "5: Serene." in prompt else "2" if "5 much." in prompt else "1"

    run = play(tasks="tasks.toml", judge=by_rubric, no_examples=True)
    scores = {task: run.result("task_score", task=task).value for task in ("patience", "sea_lore")}
    assert scores == {"patience": 4, "sea_lore": 2} and len(asked(run)) == 3
    assert "(patience)" in offscript.export(run, format="md").read_text()
    Path("tasks.toml").write_text('[tasks.patience]\nrubric = "Calm."')
    with pytest.raises(InputError, match="neither questions nor a brief"):
        play(tasks="tasks.toml")
