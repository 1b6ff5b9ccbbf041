"""Depots for the towns of the Yangtze delta (GeoNames, CC BY 4.0), keeping one in Shanghai."""

import geocluster

towns = geocluster.datasets.places().query("population > 0")
existing = towns[towns["name"] == "Shanghai"]

shortest = towns.cluster.kmeans(6, center="medoid", weight="population", fixed=existing)
print(shortest.cluster.summary(name="name", weight="population")[["name", "mean_distance_m"]])

within_reach = towns.cluster.cover("80 km", fixed=existing)
print(within_reach["cluster_id"].nunique(), "depots bring every town within 80 km")
within_reach.cluster.to_html("depots.html", "name", name="name", weight="population")
