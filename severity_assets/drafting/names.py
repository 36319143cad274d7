"""What a column's name says, where its values cannot tell. Each pattern matches whole words."""

REFERENCE = (
    r"id|\w*key|ref|reference|index|[gu]uid|case|(report|case)?no|nr|num|number|(object|global|f)id"
)
COLLISION = r"acc|(crash|accident|collision|incident|case|report|unfall)\w*|^ref\w*"
ROW_NUMBER = r"object ?id|fid|oid|^index$|unnamed|row|rowid"

EAST = r"x|lon|long|lng|\w*(longitud|easting)\w*|x(coord|gcs)\w*"
NORTH = r"y|lat|\w*(latitud|northing)\w*|y(coord|gcs)\w*"
COORDINATE = rf"{EAST}|{NORTH}|\w*(coord|wgs)\w*"

COUNT = r"\w*(?<!ac)count|cnt|(number|num|no) of|^(n|nb|num|total)|total|people|anzahl\w*"
PLURAL = r"\w{3,}[^siu]s$|\w+s involved|\w+ies$"
CODE = (
    r"\w*(code|type|class|cond|conditions?|status)|cd|cod|c[oó]digo|category|band|group"
    r"|zip|district|beat|precinct|ward|zone|county"
)
BIRTH = r"\w*birth\w*|born|nais\w*|naci\w*|nasc\w*|geburt\w*"
MEASURE = (
    rf"[aâ]ge|edad|idade|alter|{BIRTH}|\w*speed|limit|width|length|weight|temp\w*|distance|volume"
    r"|aadt|capacity|years|mph|kmh"
)

_EVENT = r"((accident|crash|collision) )?"
YEAR = rf"^{_EVENT}(year|yr|an|ann[eé]e|u?jahr|a[nñ]o)$"
MONTH = rf"^{_EVENT}(month|mois|u?monat|mes)$"
DAY = rf"^{_EVENT}(day|day of month|jour|tag|d[ií]a)$"
MINUTE = rf"^{_EVENT}minut[eo]$"
WEEKDAY = r"weekday|weekend|day ?of ?(the )?week|dow|day name"
VEHICLE = r"\w*(veh|v[eé]h?[ií]c|fahrzeug)\w*|units?|cars?|model"

OUTCOME_IN_ENGLISH = r"\w*(severity|fatal|injur|killed|death|hospitali[sz])\w*"
OUTCOME = (
    rf"{OUTCOME_IN_ENGLISH}|inj(ry)?|(n|nb|nbr?e|num|of|total) v[ií]ctim\w*|morts?|tu[eé]e?s"
    r"|d[eé]c[eè]s|grav|(bless[eé]|gravit[eé]|muert|fallecid|herid|lesionad|gravedad)\w*"
    r"|\w*(verletzt|get(ö|oe)tet)\w*"
)
