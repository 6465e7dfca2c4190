-- Windows locale numbers as locale names.
local locales = {}

local NAMES = {}
for id, name in
  ([[
1025 ar-SA 1026 bg-BG 1027 ca-ES 1028 zh-TW 1029 cs-CZ 1030 da-DK 1031 de-DE 1032 el-GR 1033 en-US 1034 es-ES 1035 fi-FI
1036 fr-FR 1037 he-IL 1038 hu-HU 1039 is-IS 1040 it-IT 1041 ja-JP 1042 ko-KR 1043 nl-NL 1044 nb-NO 1045 pl-PL 1046 pt-BR
1048 ro-RO 1049 ru-RU 1050 hr-HR 1051 sk-SK 1053 sv-SE 1054 th-TH 1055 tr-TR 1057 id-ID 1058 uk-UA 1060 sl-SI 1061 et-EE
1062 lv-LV 1063 lt-LT 1065 fa-IR 1066 vi-VN 1081 hi-IN 1086 ms-MY 2052 zh-CN 2055 de-CH 2057 en-GB 2058 es-MX 2060 fr-BE
2064 it-CH 2067 nl-BE 2070 pt-PT 3073 ar-EG 3076 zh-HK 3079 de-AT 3081 en-AU 3082 es-ES 3084 fr-CA 4105 en-CA 4108 fr-CH
5129 en-NZ 5130 es-CR 6153 en-IE 7177 en-ZA 9226 es-CO 10250 es-PE 11274 es-AR 12298 es-EC 13321 en-PH 13322 es-CL
16393 en-IN 17417 en-MY 18441 en-SG
]]):gmatch "(%d+) (%S+)"
do
  NAMES[id] = name
end

local DEFAULTS = { ["-1"] = true, ["0"] = true, ["127"] = true, ["1024"] = true, ["2048"] = true }

---@param id? string|integer
---@return string?
function locales.of(id) return NAMES[tostring(id)] end

---Whether the number stands for the parent's or the machine's locale.
---@param id string
---@return boolean
function locales.is_default(id) return DEFAULTS[id] or false end

return locales
