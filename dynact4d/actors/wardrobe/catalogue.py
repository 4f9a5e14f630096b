"""The ten garments of the benchmark, from tight to flowing, written as a manifest would write them."""

from typing import Any


def _fabric(pattern: str, *colours: str, scale: float = 1.0) -> dict[str, Any]:
    return {"pattern": pattern, "colours": colours, "scale": scale}


_SUITING = _fabric("pinstripe", "#2b3550", "#8f99b3")

# fmt: off
CATALOGUE: dict[str, dict[str, Any]] = {
    "sportswear": {
        "top": {"fabric": _fabric("jersey", "#e2502f"), "trim": _fabric("jersey", "#22242b"), "length": 0.55,
                "ease": 0.005, "fitted": 1, "sleeve": 0, "neckline": "scoop"},
        "trousers": {"fabric": _fabric("camouflage", "#2c3038", "#474e5c", "#1b1d22", "#646d7e", scale=0.6),
                     "trim": _fabric("jersey", "#22242b"), "length": 1.55, "ease": 0.014, "hem_ease": 0.03},
    },
    "tshirt_jeans": {
        "top": {"fabric": _fabric("stripes", "#ece8dd", "#27406e"), "trim": _fabric("jersey", "#27406e"),
                "length": 0.75, "ease": 0.015, "fitted": 0.3, "sleeve": 0.3, "sleeve_ease": 0.016},
        "trousers": {"fabric": _fabric("denim", "#3a5680"), "drape": "denim", "ease": 0.018,
                     "hem_ease": 0.036},
    },
    "suit": {
        "top": {"fabric": _fabric("plain", "#eeeeea"), "trim": _fabric("satin", "#8c1f2f"), "length": 0.3,
                "ease": 0.006, "fitted": 1, "sleeve": 0, "collar": "shirt", "details": ["tie"]},
        "trousers": {"fabric": _SUITING, "drape": "wool", "ease": 0.02, "hem_ease": 0.042},
        "coat": {"fabric": _SUITING, "trim": _fabric("wool", "#222a42"), "drape": "wool", "length": 1.0,
                 "ease": 0.02, "fitted": 0.6, "sleeve": 1, "sleeve_ease": 0.022, "neckline": "v",
                 "collar": "lapel", "open": "below_waist", "details": ["buttons", "pockets"]},
    },
    "hoodie": {
        "top": {"fabric": _fabric("jersey", "#3f7d5c"), "trim": _fabric("knit", "#34694d"), "drape": "fleece",
                "length": 0.75, "ease": 0.032, "sleeve": 0.97, "sleeve_ease": 0.03, "cuffs": True,
                "collar": "hood", "details": ["pouch"]},
        "trousers": {"fabric": _fabric("jersey", "#8d9096"), "drape": "fleece", "length": 2.9, "ease": 0.024,
                     "hem_ease": 0.026},
    },
    "loose_shirt": {
        "top": {"fabric": _fabric("plaid", "#b8402f", "#25293a", "#e9d9b0"), "length": 1.0, "ease": 0.038,
                "flare": 0.1, "sleeve": 0.72, "sleeve_ease": 0.038, "collar": "shirt",
                "details": ["buttons"]},
        "trousers": {"fabric": _fabric("linen", "#cdbf9f"), "length": 2.9, "ease": 0.028, "hem_ease": 0.08},
    },
    "short_skirt": {
        "top": {"fabric": _fabric("knit", "#e5b83c"), "length": 0.4, "ease": 0.008, "fitted": 1,
                "sleeve": 0.22, "sleeve_ease": 0.012, "neckline": "scoop"},
        "skirt": {"fabric": _fabric("dots", "#23305a", "#f1ede2"), "trim": _fabric("plain", "#1a2344"),
                  "length": 1.7, "flare": 0.62},
    },
    "tutu": {
        "top": {"fabric": _fabric("satin", "#d987a3"), "length": 0.4, "ease": 0.005, "fitted": 1, "sleeve": 0,
                "neckline": "scoop"},
        "trousers": {"fabric": _fabric("jersey", "#d987a3"), "length": 1.25, "ease": 0.012,
                     "hem_ease": 0.016},
        "skirt": {"fabric": _fabric("tulle", "#f3c9d6"), "trim": _fabric("satin", "#b95c7e"), "drape": "net",
                  "length": 1.25, "flare": 0.9, "tiers": 3, "stiffened": True},
    },
    "open_coat": {
        "top": {"fabric": _fabric("knit", "#7a2733"), "length": 0.55, "ease": 0.008, "fitted": 0.8,
                "sleeve": 0, "collar": "band"},
        "trousers": {"fabric": _fabric("corduroy", "#33343a"), "drape": "denim", "ease": 0.016,
                     "hem_ease": 0.034},
        "coat": {"fabric": _fabric("wool", "#b48a58"), "trim": _fabric("wool", "#9a7243"), "drape": "wool",
                 "length": 2.05, "ease": 0.026, "fitted": 0.3, "flare": 0.16, "sleeve": 1,
                 "sleeve_ease": 0.028, "neckline": "v", "collar": "lapel", "open": "front",
                 "details": ["pockets"]},
    },
    "robe": {
        "top": {"fabric": _fabric("tiles", "#17666e", "#e3c77c", "#0f3f4a"),
                "trim": _fabric("satin", "#d9b458"), "drape": "fleece", "length": 2.6, "ease": 0.022,
                "fitted": 0.8, "flare": 0.3, "sleeve": 0.85, "sleeve_ease": 0.07, "neckline": "v",
                "open": "below_waist", "details": ["belt"]},
    },
    "long_dress": {
        "top": {"fabric": _fabric("floral", "#9c2438", "#f4e3c8", "#e8a23c", "#3f6b45"),
                "trim": _fabric("satin", "#6d1626"), "drape": "silk", "length": 2.7, "ease": 0.007,
                "fitted": 1, "flare": 0.55, "sleeve": 0, "neckline": "scoop", "details": ["belt"]},
    },
}
# fmt: on
