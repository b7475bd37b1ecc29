import pytest
from layers import column, fix_layer, rows_of, run
from qgis.core import QgsProcessingException, QgsProject
from qgis.gui import QgsMapLayerActionContext
from walks import daily, walk

from wander.processing_provider.trip_action import ShowTripAction

USUAL, FAR_AWAY = walk((0, 0), (1000, 0)), walk((0, 9000), (1000, 9000))
DETOUR = walk((0, 0), (400, 0), (400, 300), (600, 300), (600, 0), (1000, 0))
VIEW = ("CELLS", "SIMILAR", "OUTPUT", "MARKED")


def detected(at=(10, 50), crs="EPSG:4326"):
    layer = fix_layer(daily(*[USUAL] * 6, FAR_AWAY, DETOUR, USUAL), at, crs)
    found = run("detectwandering", "TRIPS", "EPISODES", INPUT=layer)
    return {"INPUT": found["TRIPS"], "EPISODES": found["EPISODES"]}


@pytest.mark.parametrize(("at", "crs"), [((10, 50), "EPSG:32632"), ((179.995, 10), "EPSG:4326"), ((0, 0), "")])
def test_the_highest_score_over_its_similar_earlier_trips(at, crs):
    view = run("showtrip", *VIEW, **detected(at, crs))
    assert (view["SHOWN_TRIP"], column(view["SIMILAR"], "trip")) == ("8", list("123456"))
    assert column(view["MARKED"], "kind") == ["detour"]
    cells = rows_of(view["CELLS"], "support", "on_trip")
    # In cells of 50 m: 800 m of the usual way, and 800 m of the detour.
    shares = [cell["support"] for cell in cells if cell["on_trip"]]
    assert [shares.count(1), shares.count(0)] == pytest.approx([18, 15], abs=3)
    assert not view["SIMILAR"].temporalProperties().isActive()


def test_a_first_trip_has_no_history_and_an_unknown_one_a_message():
    view = run("showtrip", *VIEW, TRIP="1", **detected())
    assert (view["SIMILAR_COUNT"], set(column(view["CELLS"], "support")), len(view["MARKED"])) == (0, {None}, 0)
    with pytest.raises(QgsProcessingException, match="no trip with TRIP '99'"):
        run("showtrip", *VIEW, TRIP="99", **detected())


def test_the_action_takes_one_step_from_an_episode(qgis_iface, qgis_new_project):
    project, layers = QgsProject.instance(), detected()
    project.addMapLayers(list(layers.values()))
    action = ShowTripAction(qgis_iface)
    assert action.canRunUsingLayer(layers["INPUT"], QgsMapLayerActionContext())
    action.triggerForFeature(layers["EPISODES"], next(layers["EPISODES"].getFeatures()), QgsMapLayerActionContext())
    group = project.layerTreeRoot().findGroup("Trip 8 of 1")
    assert [len(node.layer()) for node in group.findLayers()[:3]] == [1, 1, 6]
    assert not action.canRunUsingLayer(group.findLayers()[-1].layer(), QgsMapLayerActionContext())
    project.clear()
