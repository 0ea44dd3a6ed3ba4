# No predefined role fits: each GKE role that can pause an upgrade can also do far more.

locals {
  pausing_projects = toset([
    for key, cluster in local.clusters : cluster.project if contains(local.enabled_actions[key], "pause-upgrade")
  ])

  # A named cluster that acts reads by its manifests. A pattern's new cluster has none yet.
  reading_projects = toset([
    for key, cluster in local.clusters : cluster.project
    if coalesce(var.grant_cluster_reads, cluster.mode == "observe" || contains(local.pattern_keys, key))
  ])

  # What the responder lists and watches, as in shared/model/resources.ts. With these, observing needs no manifest.
  # roles/container.viewer would also read ConfigMaps. Writes stay with RBAC, where admission policies narrow them.
  cluster_reads = [
    "container.daemonSets.list",
    "container.deployments.list",
    "container.horizontalPodAutoscalers.list",
    "container.ingresses.list",
    "container.jobs.list",
    "container.mutatingWebhookConfigurations.list",
    "container.namespaces.list",
    "container.networkPolicies.list",
    "container.nodes.list",
    "container.persistentVolumeClaims.list",
    "container.persistentVolumes.list",
    "container.podDisruptionBudgets.list",
    "container.pods.list",
    "container.replicaSets.list",
    "container.resourceQuotas.list",
    "container.services.list",
    "container.statefulSets.list",
    "container.validatingWebhookConfigurations.list",
  ]
}

# One role that changes, and no second one that comes and goes: a deleted role's id can be unusable for a month.
resource "google_project_iam_custom_role" "gke" {
  for_each = local.watched_projects

  project     = each.key
  role_id     = "${local.snake_name}_gke"
  title       = "${var.name} in GKE"
  description = "Reads clusters, operations and workloads, and pauses upgrades if that is enabled. RBAC decides the rest."
  permissions = concat(
    # In each cluster's project.
    ["container.clusters.connect", "container.clusters.get", "container.clusters.list"],
    ["container.operations.get", "container.operations.list"],
    # In a project where `grant_cluster_reads` applies.
    contains(local.reading_projects, each.key) ? local.cluster_reads : [],
    # In a project with a cluster that may `pause-upgrade`.
    contains(local.pausing_projects, each.key) ? ["container.clusters.update"] : [],
  )

  depends_on = [google_project_service.this]
}

# To `respond` and `sweep`, on each cluster's project.
resource "google_project_iam_member" "gke" {
  for_each = { for pair in setproduct(local.watched_projects, local.responders) : join("/", pair) => pair }

  project = each.value[0]
  role    = google_project_iam_custom_role.gke[each.value[0]].name
  member  = local.accounts[each.value[1]].member
}
