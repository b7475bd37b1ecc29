"""Times Detect wandering on each kind of source, against native:pointstopath on the same source."""

from harness import FIX_FIELDS, arguments, call, fixes_or_simulated, in_process, report, scratch
from osgeo import gdal
from qgis.core import QgsFeatureRequest, QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer

parser = arguments(__doc__)
parser.add_argument("--only", nargs="+", default=[""], help="time only sources whose names start so")
options = parser.parse_args()
fixes = str(fixes_or_simulated(options.layer))
run = in_process()
gdal.UseExceptions()


def converted(name, *words):
    if not scratch(name).exists():
        gdal.VectorTranslate(str(scratch(name)), fixes, options=["-select", "person,time", *words])
    return str(scratch(name))


def delimited():
    address = f"file://{converted('xy.csv', '-lco', 'GEOMETRY=AS_XY')}?type=csv&xField=X&yField=Y&crs=EPSG:4326"
    return QgsVectorLayer(address, "fixes", "delimitedtext")


def in_memory():
    return QgsVectorLayer(fixes).materialize(QgsFeatureRequest())


def half_of(layer):
    QgsProject.instance().addMapLayer(layer).selectByExpression("$id % 20000 < 10000")
    return QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)


SOURCES = {
    "GeoPackage": lambda: fixes,
    "FlatGeobuf": lambda: converted("fixes.fgb"),
    "Shapefile": lambda: converted("fixes.shp", "-mapFieldType", "DateTime=String"),
    "CSV with WKT": lambda: converted("wkt.csv", "-lco", "GEOMETRY=AS_WKT", "-lco", "CREATE_CSVT=YES"),
    "CSV as delimited text": delimited,
    "memory": in_memory,
    "selection in a GeoPackage": lambda: half_of(QgsVectorLayer(fixes)),
    "selection in delimited text": lambda: half_of(delimited()),
    "selection in memory": lambda: half_of(in_memory()),
    "filter expression": lambda: QgsProcessingFeatureSourceDefinition(fixes, filterExpression="person IS NOT NULL"),
}
OURS = {**FIX_FIELDS, **{name: str(scratch(f"{name}.gpkg")) for name in ("SCORES", "EPISODES", "TRIPS")}}
NATIVE = {"ORDER_EXPRESSION": '"time"', "GROUP_EXPRESSION": '"person"', "OUTPUT": str(scratch("path.gpkg"))}


def timed(tool, source, parameters):
    return call(lambda: run(tool, {"INPUT": source, **parameters}), options.repeats)


for name, make in SOURCES.items():
    if name.startswith(tuple(options.only)):
        source = make()
        report(name, timed("wander:detectwandering", source, OURS), timed("native:pointstopath", source, NATIVE))
        QgsProject.instance().clear()
