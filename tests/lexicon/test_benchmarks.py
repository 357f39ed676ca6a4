"""Benchmarks' word lists are recognised, and the presets agree with each other."""

import json
import re

import numpy as np
import pytest

from locsem import Classes, Evaluator, InputError
from locsem.lexicon import PRESETS, classes_from_json, classes_to_json, load_wordnet, recognise

VOC = list(PRESETS["voc20"].names.values())
CITY = list(PRESETS["cityscapes19"].names.values())


def scored(truth, predicted, truth_ids, predicted_ids=None, **options):
    evaluator = Evaluator(truth, predicted_classes=predicted, **options)
    evaluator.add("a", np.array([list(truth_ids)]), np.array([list(predicted_ids or truth_ids)]))
    return evaluator.result()


def mapped(truth, predicted):
    """The truth's class for each predicted word or name."""
    ids = [next(iter(table.entries)) for table in (PRESETS[truth].classes, predicted)]
    return {row["word"]: row["name"] for row in scored(truth, predicted, ids[:1], ids[1:]).class_map}


def changed(names, **words):
    return [words.get(name, name) for name in names]


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_is_recognised_by_its_bare_names(name):
    names = PRESETS[name].names
    match = recognise(Classes(names))
    assert (match.preset.name, match.agreed) == (name, names.keys())


@pytest.mark.parametrize(
    "words",
    [
        [name.upper() for name in VOC],
        changed(VOC, aeroplane="airplane", sofa="couch", tvmonitor="tv/monitor", pottedplant="potted plant"),
        changed(VOC, cow="cattle on a farm", tvmonitor="screen"),
        [f"{name}, {name}s, thing" for name in VOC],
        [[name, "object"] for name in VOC],
        ["invalid_class_id", *VOC],
        ["void", *VOC],
    ],
)
def test_a_list_loses_nothing_by_its_wording(words):
    result = scored("voc20", words, range(20), range(len(words) - 20, len(words)))
    assert result.miou.score == 1
    assert re.search(r"prediction.* preset voc", *result.notes)


def test_a_word_that_differs_keeps_its_own_meaning_for_frequency():
    result = scored("voc20", changed(VOC, cow="zebra"), range(20))
    assert (result.miou.score, result.frequency.score) == pytest.approx((1, 19 / 20))
    assert scored("voc20", changed(VOC, cow="zebra"), range(20), reading="literal").miou.score < 1


@pytest.mark.parametrize("swap", [{"cat": "dog", "dog": "cat"}, {"chair": "couch", "sofa": "chair"}])
def test_names_that_changed_places_are_read_as_words(swap):
    words, ids = changed(VOC, **swap), list(range(20))
    assert scored("voc20", words, ids).miou.score == pytest.approx(18 / 20)
    one, other = map(VOC.index, swap)
    ids[one], ids[other] = other, one
    assert scored("voc20", words, range(20), ids).miou.score == 1


def test_a_written_sense_and_an_alias_are_not_overruled():
    assert scored("voc20", changed(VOC, cow="zebra.n.01"), range(20)).miou.score == pytest.approx(19 / 20)
    result = scored("voc20", changed(VOC, sofa="couch"), range(20), aliases={"couch": "zebra"})
    assert (result.miou.score, result.frequency.score) == pytest.approx((19 / 20, 19 / 20))


@pytest.mark.parametrize("words", [VOC[:10], VOC[::-1], VOC[:12] + CITY[:8], ["background", "person"]])
def test_other_lists_are_not_recognised(words):
    assert recognise(Classes(words)) is None


def test_a_truth_list_gets_the_presets_senses_and_includes():
    result = scored(CITY, ["tree", "grass", "van"], [8, 9, 13], [0, 1, 2])
    assert (result.miou.score, result.frequency.score) == pytest.approx((1, 1))
    assert "cityscapes19" in result.notes[0]


def test_namesakes_in_a_list_stay_two_classes():
    words = [name.partition(",")[0] for name in PRESETS["ade847"].names.values()]
    assert scored("ade847", words, range(847)).miou.score == 1


@pytest.mark.parametrize(
    ("path", "preset"),
    [
        ("cat_seg/ade150.json", "ade150-train"),
        ("cat_seg/ade847.json", "ade847"),
        ("cat_seg/coco.json", "coco-stuff171"),
        ("cat_seg/pc459.json", "context459-train"),
        ("cat_seg/pc59.json", "context59"),
        ("cat_seg/voc20.json", "voc20"),
        ("cat_seg/voc20b.json", "voc20b"),
        ("fc_clip/ade20k_150_with_prompt_eng.txt", "ade150"),
        ("fc_clip/ade20k_847_with_prompt_eng.txt", "ade847-from1"),
        ("fc_clip/cityscapes_with_prompt_eng.txt", "cityscapes19"),
        ("fc_clip/coco_panoptic_with_prompt_eng.txt", "coco-panoptic"),
        ("fc_clip/coco_stuff_with_prompt_eng.txt", "coco-stuff"),
        ("fc_clip/pascal_ctx_459_with_prompt_eng.txt", "context459"),
        ("fc_clip/pascal_ctx_59_with_prompt_eng.txt", "context60"),
        ("fc_clip/pascal_voc_21_with_prompt_eng.txt", "voc"),
    ],
)
def test_a_perfect_model_under_its_code_bases_list(data, path, preset):
    words = Classes.load(data / "class_tables/open_vocabulary" / path)
    ids = [key for key, (word,) in words.labels.items() if word != "invalid_class_id"]
    truth = np.minimum(ids, 20) if preset == "voc20b" else ids
    result = scored(preset, words, truth, ids)
    assert (result.miou.score, result.miou.classes) == (1, len(set(truth)))


def test_ade847_has_the_published_names(data):
    names = json.loads((data / "class_tables/open_vocabulary/cat_seg/ade847.json").read_text())
    assert all(map(str.startswith, names, PRESETS["ade847"].names.values()))


# One preset for each set of classes; the others only renumber these.
BENCHMARKS = [
    "voc", "context459", "context59", "ade150", "ade847", "coco-things", "coco-stuff", "coco-panoptic",
    "cityscapes", "lvis", "msrc",
]  # fmt: skip
SYNONYMS = [
    "aeroplane airplane", "motorbike motorcycle minibike", "sofa couch", "window windowpane", "rug carpet",
    "tv tvmonitor television televisionreceiver televisionset", "sidewalk pavement", "fridge refrigerator",
    "sign signboard", "clothes apparel", "ball sportsball", "ground earth terrain", "plant vegetation",
    "toy plaything", "shelf shelves", "ashcan trashcan trashbin", "cellphone cellulartelephone", "rock stone",
    "remote remotecontrol", "trafficsign streetsign", "firehydrant fireplug", "fabric cloth textile",
]  # fmt: skip
# Names that mean another thing in one benchmark than in the rest, as ADE20K's pot is a flowerpot.
HOMONYMS = {"pot": "ade150", "screen": "ade150", "case": "context459"} | dict.fromkeys(
    ["ring", "trunk", "dish", "casserole", "windmill"], "ade847"
)


def plain(name):
    return re.sub(r"-(other|merged|stuff)|[ _]", "", name)


@pytest.mark.parametrize("truth", BENCHMARKS)
def test_a_class_maps_to_its_twin_in_every_other_benchmark(truth):
    synonyms = {word: group for group in map(str.split, SYNONYMS) for word in group}
    ours = {plain(name): name for name in PRESETS[truth].names.values()}
    wrong, count = [], 0
    for other in BENCHMARKS:
        for name, found in mapped(truth, PRESETS[other].classes).items() if other != truth else ():
            word = plain(name)
            twins = {ours[word]} if word in ours else {ours[w] for w in synonyms.get(word, ()) if w in ours}
            if twins and HOMONYMS.get(word) not in (truth, other):
                count += 1
                wrong += [] if found in twins else [(other, name, found)]
    assert count > 50
    assert wrong == []


def test_a_perfect_coco_model_on_voc():
    coco = [4, 1, 14, 8, 39, 5, 2, 15, 56, 19, 60, 16, 17, 3, 0, 58, 18, 57, 6, 62]
    result = scored("voc", "coco-things80", range(1, 21), coco)
    assert (result.miou.score, result.frequency.score) == pytest.approx((1, 1))


@pytest.mark.parametrize(
    ("preset", "pairs"),
    [
        ("cityscapes19", "tree vegetation, hedge vegetation, grass terrain, sand terrain, van car"),
        ("cityscapes19", "sign traffic sign, signs traffic sign, tram train, cyclist rider, bike bicycle"),
        ("cityscapes19", "streetlight pole, railing fence"),
        ("cityscapes19", "scooter motorcycle, lamppost pole, curb sidewalk, street road, house building"),
        ("voc", "lamb sheep, driver person, table diningtable, monitor tvmonitor, ship boat, van car"),
        ("coco-things", "luggage suitcase, table dining table, calf cow, mug cup"),
        ("coco-panoptic", "table table-merged, wall wall-other-merged, bush tree-merged"),
        ("coco-stuff", "wall wall-other, floor floor-other, carpet carpet, stones stone"),
        ("ade150", "pizza food, fruit food, shirt apparel, window windowpane, clouds sky"),
    ],
)
def test_what_the_benchmarks_include(preset, pairs):
    expected = dict(pair.split(" ", 1) for pair in pairs.split(", "))
    assert mapped(preset, Classes(list(expected))) == expected


def test_an_included_phrase_takes_in_those_that_go_on_alike():
    expected = {
        "a man riding a bike": "rider",
        "a woman is on her bicycle": "rider",
        "a man on a phone": "person",
        "a man": "person",
        "a dog riding a bike": None,
        "a stone wall": "wall",
        "the street": "road",
    }
    assert mapped("cityscapes19", Classes(list(expected))) == expected


@pytest.mark.parametrize("reading", ["natural", "literal"])
def test_the_result_names_the_preset_that_a_files_categories_took(tmp_path, reading):
    categories = [{"id": 17, "name": "cat"}, {"id": 74, "name": "mouse"}]
    (path := tmp_path / "coco.json").write_text(json.dumps({"categories": categories}))
    evaluator = Evaluator(Classes.load(path, ignore=[0]), reading=reading)
    evaluator.add("a", [[17, 74]], [[17, 74]])
    evaluator.save(tmp_path / "run.npz")
    (note,) = Evaluator.load(tmp_path / "run.npz").result().notes
    assert re.match(r"The truth's table .* preset coco", note)


def test_a_dining_table_is_a_table_but_a_desk_is_no_dining_table():
    assert mapped("ade150", PRESETS["voc"].classes)["diningtable"] == "table"
    assert mapped("voc", Classes(["desk", "coffee table"])) == {"desk": None, "coffee table": None}


def test_includes_and_groups_are_kept_and_written(tmp_path, cli):
    path = tmp_path / "t.csv"
    path.write_text('id,name,Includes,Group\n0,car,"van.n.05, jeep",vehicle\n1,sky,,\n')
    table = Classes.load(path)
    assert table == Classes(["car", "sky"], includes={0: ["jeep", "van.n.05"]}, groups={0: "vehicle"})
    assert classes_from_json(json.loads(json.dumps(classes_to_json(table))), load_wordnet().version) == table
    assert re.search(r"(?s)vehicle.*jeep \| van.n.05", cli("classes", path).stdout)
    cli("classes", path, "--out", tmp_path / "t.tsv")
    assert Classes.load(tmp_path / "t.tsv") == table


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"includes": {1: "van"}}, "includes has ids with no label"),
        ({"includes": {0: "van.n.09"}}, "id 0, includes: the sense"),
        ({"groups": {0: 3}}, "the group 3 is not text"),
    ],
)
def test_bad_includes_and_groups(options, cause):
    with pytest.raises(InputError, match=cause):
        Classes(["car"], **options)


def test_runs_with_unlike_includes_do_not_merge():
    older = classes_from_json(classes_to_json(PRESETS["voc"].classes) | {"includes": []}, "3.0")
    with pytest.raises(InputError, match=r"id 1 includes glider.n.01 against nothing.*preset"):
        Evaluator("voc").merge(Evaluator(older))
