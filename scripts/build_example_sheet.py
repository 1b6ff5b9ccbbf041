"""Writes the synthetic examples: invented hotels along invented streets, and five plots."""

from pathlib import Path

import numpy as np
import pandas as pd

DISTRICTS = {  # Longitude, latitude, spread east and north in degrees, and hotels.
    "Market Street": (104.078, 30.657, 0.004, 0.003, 150),
    "Station Road": (104.072, 30.697, 0.005, 0.002, 100),
    "Temple Lane": (104.047, 30.646, 0.002, 0.004, 80),
    "Exhibition Way": (104.066, 30.615, 0.003, 0.003, 70),
    "River Walk": (104.110, 30.634, 0.006, 0.001, 60),
    "College Avenue": (104.030, 30.680, 0.002, 0.002, 40),
    "Ring Road": (104.070, 30.657, 0.035, 0.030, 100),
}
BRANDS = "Juniper", "Larkspur", "Marlin", "Independent"
WITHOUT_JUNIPER = "Station Road", "River Walk", "Ring Road"  # The last runs through them all.
PLOTS = {
    "Old brewery": (104.0745, 30.6975),
    "Market car park": (104.0790, 30.6580),
    "Ferry yard": (104.1125, 30.6345),
    "Fairground": (104.0640, 30.6135),
    "Northern fields": (104.1400, 30.7200),
}
EXAMPLES = Path(__file__).parents[1] / "examples"


def main() -> None:
    rng = np.random.default_rng(0)
    plan = np.array(list(DISTRICTS.values()))
    street = rng.permutation(np.repeat(np.arange(len(plan)), plan[:, 4].astype(int)))
    lon, lat = rng.normal(plan[street, :2], plan[street, 2:4]).round(6).T
    hotels = {
        "name": [f"Synthetic Hotel {number + 1}" for number in range(street.size)],
        "street": np.array(list(DISTRICTS))[street],
        "rooms": rng.lognormal(4.2, 0.6, street.size).astype(int),
        "longitude": lon,
        "latitude": lat,
    }
    brands = rng.choice(BRANDS, street.size, p=[0.2, 0.2, 0.1, 0.5])
    is_absent = (brands == BRANDS[0]) & np.isin(hotels["street"], WITHOUT_JUNIPER)
    hotels["brand"] = np.where(is_absent, BRANDS[1], brands)
    plots = pd.DataFrame(PLOTS, index=["longitude", "latitude"]).T
    plots.to_csv(EXAMPLES / "synthetic_plots.csv", index_label="name")
    target = EXAMPLES / "synthetic_hotels.xlsx"
    with pd.ExcelWriter(target, engine="xlsxwriter") as workbook:
        pd.DataFrame(hotels).to_excel(workbook, sheet_name="synthetic", index=False, startrow=2)
        sheet = workbook.sheets["synthetic"]
        sheet.write(0, 0, "Synthetic data: none of these hotels exists.")
        sheet.set_column(0, 5, 20)


if __name__ == "__main__":
    main()
