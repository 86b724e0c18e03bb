"""Words that make a name beside them more or less likely to be a place."""

from typing import NamedTuple

import numpy as np


class Cue(NamedTuple):
    """What a word adds to the log-odds of a name that it stands before, and of one that it stands after."""

    before: float
    after: float
    words: str


(NO_ROLE, IN, IN_ABROAD, IN_AFTER, OF, TOWARDS, FROM, PARTICLE) = range(8)
(COMPASS, DIVISION, SETTLEMENT, BLAZE, HAZARD) = range(8, 13)
(LOCAL, FEATURE, FEATURE_BEFORE, STREET, STREET_BEFORE, TITLE, STORM, AGENCY, INSTITUTION, MASTHEAD) = range(13, 23)
(DETOUR, VIA, TRAVELLER, BOUND, SENDS, SPEAKS) = range(23, 29)
(ADJECTIVE, PERSONAL, DOES, DATE, UNIT, WEATHER_TAG, ROUTE, HIGHWAY, NEAR, ARTICLE, PREFIX) = range(29, 40)
#: Roles of the words after which a name is the scene.
SCENES = (IN, NEAR, IN_ABROAD)

_CUES = {
    IN: Cue(
        2.2,
        0,
        """in across throughout en em di sa nel nella nelle tại в во في قرب در 在 于 於""",
    ),
    # Few things but places follow these.
    NEAR: Cue(3.5, 0, "near nr outside presso dekat cerca perto vicino malapit nahe"),
    # In English these are other words.
    IN_ABROAD: Cue(1.8, 0, "a ad no na nos nas bei im am au aux près"),
    IN_AFTER: Cue(0, 2.2, "में मा नजिक स्थित で 에 境"),
    OF: Cue(0.8, 0, "of de d del do da dos das du ng ti della von dari"),
    TOWARDS: Cue(
        1.0,
        0,
        """to for into over at around through off between towards toward above below along hit hits hitting strike
        strikes struck rocks shakes batters lashes devastates devastated affected prayfor pray4 prayersfor fuerza
        para entre hacia tra fra verso vers zwischen nach arah menuju menerjang melanda papuntang على إلى بين""",
    ),
    FROM: Cue(1.0, 0, "from desde"),
    PARTICLE: Cue(0, 1.0, "के की का को से बाट の に は 的 发 發 段 ke ko ma mein"),
    COMPASS: Cue(
        1.8,
        0.3,
        """north south east west northern southern eastern western central northeast northwest southeast southwest
        northeastern northwestern southeastern southwestern downtown upstate coastal rural greater metro norte sur sul
        oeste leste nord sud ouest utara selatan timur barat شمال جنوب شرق غرب""",
    ),
    DIVISION: Cue(
        3.0,
        3.0,
        """province provinces district districts dist distt co county counties state region regency prefecture
        governorate tehsil taluk upazila provincia estado departamento distrito cantón département landkreis bezirk
        kanton provinsi kabupaten kab lalawigan probinsya ilçesi ilçesinde ilçesine ilinde tỉnh huyện
        省 県 州 县 縣 郡 जिले जिला जिल्ला
        जिल्लाको जिल्लामा जनपद محافظة بمحافظة ولاية بولاية مديرية بمديرية إقليم بإقليم""",
    ),
    SETTLEMENT: Cue(
        2.2,
        2.0,
        """village villages town township twp city municipality borough hamlet barangay brgy bgy sitio bayan island
        islands suburb vdc municipio pueblo poblado aldea comunidad localidad vereda corregimiento caserío parroquia
        ciudad cidade comune frazione località commune hameau gemeinde ortsteil desa dusun kecamatan kec kelurahan kota
        kampung kg nagari köyü köyünde mahallesi mahallesinde beldesinde 市 町 村 区 區 镇 鎮 乡 鄉 गांव गाँव गाउँ
        गाउँपालिका नगरपालिका مدينة بمدينة لمدينة قرية بقرية بلدة منطقة بمنطقة لمنطقة""",
    ),
    HAZARD: Cue(
        0.6,
        1.3,
        """landslide landslides landslip mudslide mudslides rockslide rockslides rockfall rockfalls avalanche flood
        floods flooding earthquake quake eq wildfire wildfires fires bushfire bushfires tornado tsunami volcano
        eruption blizzard drought outbreak explosion disaster relief rains deslave derrumbe deslizamiento
        deslizamento alud sismo terremoto frana éboulement erdrutsch felssturz heyelan longsor banjir gempa pahiro
        landslips mudflow huaico huayco aluvión smottamento frane glissement murgang mure murenabgang hangrutsch
        steinschlag epicentre epicenter epicentro temblor
        भूस्खलन पहिरो سيول أمطار زلزال فيضانات انهيار""",
    ),
    # A wildfire is often named after the road or creek where it began.
    BLAZE: Cue(0.6, 1.3, "fire"),
    LOCAL: Cue(
        0,
        1.0,
        """area coast police families villagers residents officials authorities mayor border airport weather traffic
        community homes sheriff""",
    ),
    FEATURE: Cue(
        0,
        0.7,
        """valley river lake bay beach canyon hill hills mountain mountains national pass creek falls park
        gorge ridge peak point springs bridge tunnel dam reservoir forest trail khola ghat nagar""",
    ),
    FEATURE_BEFORE: Cue(0.3, 0, "mount mt ft río cerro morro monte gunung bukit sungai bairro barrio colonia taman"),
    STREET: Cue(0, -1.5, "street st avenue ave blvd boulevard rd road drive lane parkway pkwy pike terrace way straße"),
    STREET_BEFORE: Cue(-1.5, 0, "rua calle avenida av rue viale jalan jl شارع"),
    TITLE: Cue(
        -4.5,
        0,
        """mr mrs ms dr prof sir president senator sen gov governor rep pm minister pope judge coach officer sgt
        presidente gobernador""",
    ),
    STORM: Cue(
        -6.0,
        0.5,
        """hurricane typhoon cyclone storm superstorm ts huracan tormenta tifon ciclone furacao bagyong ouragan tempête
        virus إعصار فيروس بفيروس""",
    ),
    AGENCY: Cue(
        0,
        0,
        """ap afp reuters xinhua pti ani ians efe dpa ansa upi antara bernama kyodo aap cna yonhap tass irna vna pna bss
        unb jiji notimex""",
    ),
    INSTITUTION: Cue(
        0,
        -9.0,
        """times post herald tribune journal gazette telegraph chronicle fc united inc ltd corp hotel airlines airways
        band geological voice""",
    ),
    MASTHEAD: Cue(
        0,
        0,
        """news daily sun star sentinel observer bulletin mirror courier standard express globe inquirer morning mail
        today weekly monitor examiner dispatch independent guardian online radio tv""",
    ),
    DETOUR: Cue(0, 0, "detour detours diversion diverted diverting rerouted alternate alterna desvío"),
    VIA: Cue(-1.2, 0, "via"),
    TRAVELLER: Cue(
        0,
        0,
        """bus minibus jeep truck drivers motorists passengers tourist tourists pilgrim pilgrims visitors
        rescuers volunteers teams soldiers troops travelling traveling coming""",
    ),
    BOUND: Cue(0, 1.0, "bound"),
    SENDS: Cue(0, 0, "sends donates pledges dispatches envía envia"),
    SPEAKS: Cue(0, 0, "expresses condoles prays speaking speaks vigil felt sintió"),
    PERSONAL: Cue(-1.2, 0, "by with feat my your his her our dear"),
    DOES: Cue(0, -1.2, "says said wins won sings sang jr"),
    DATE: Cue(
        0,
        0,
        """monday tuesday wednesday thursday friday saturday sunday january february april june july september october
        november december senin selasa rabu kamis jumat sabtu minggu montag dienstag mittwoch donnerstag freitag samstag
        sonntag pazartesi çarşamba perşembe cumartesi ramadan navidad""",
    ),
    UNIT: Cue(0, 0, "km kms kilometers kilometres kilometer kilómetros quilômetros chilometri mile miles"),
    WEATHER_TAG: Cue(0, 6.0, "wx"),
    ARTICLE: Cue(0, 0, "the"),
    ROUTE: Cue(0, 0, "route rte rt sr nh interstate"),
    HIGHWAY: Cue(0, 0.7, "highway highways hwy expressway freeway"),
}
#: What is joined to a name: case endings of Nepali, Hindi and Turkish, a possessive s, and Arabic's particles.
_AFFIXES = {
    IN_AFTER: "मा में स्थित da de ta te nda nde daki deki taki teki",
    PARTICLE: "को का की बाट तर्फ सम्म ले लाई s ın un nın nun dan den tan ten ya ye",
    PREFIX: "و ب ل وب ول",
}

#: Words for roads and offices that are seldom used outside North America.
AMERICANISMS = "hwy sr rte interstate turnpike milepost twp dot nws sheriff troopers dispatchers wx".split()
#: And those that are seldom used in it.
BRITICISMS = "landslip landslips motorway carriageway lorry lorries footpath railways ghat labourer labourers".split()
#: Times that take a capital after "in", as their namesake towns do. They have no role, since some are forenames too.
TIMES = "march may august marzo marco mayo maio julio primavera mars mai mei juli".split()

_ROLES = [_CUES.get(role, Cue(0, 0, "")) for role in range(PREFIX + 1)]
BEFORE = np.array([cue.before for cue in _ROLES])
AFTER = np.array([cue.after for cue in _ROLES])
#: Whether a cue keeps its force before "of": "province of", "cerca de".
HEADS_OF = np.isin(range(len(_ROLES)), (*SCENES, COMPASS, DIVISION, SETTLEMENT, FEATURE_BEFORE, STREET_BEFORE))
ROLE_OF = {word: role for role, cue in _CUES.items() for word in cue.words.split()}
AFFIX_ROLE_OF = {affix: role for role, affixes in _AFFIXES.items() for affix in affixes.split()}
