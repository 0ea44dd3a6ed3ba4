locals {
  signal_filter = trimspace(replace(file("${path.module}/sink-filter.txt"), "/(?m)^--.*\n/", ""))

  cluster_names = {
    for project in local.watched_projects : project => distinct([for cluster in local.clusters : cluster.name if cluster.project == project])
  }
  # Where a name is a pattern, the functions choose among the project's clusters, so a new one needs no new filter.
  cluster_filters = {
    for project, names in local.cluster_names : project => (
      strcontains(join("", names), "*")
      ? format("(resource.labels.project_id=%q)", project)
      : format("(resource.labels.project_id=%q AND resource.labels.cluster_name=(%s))", project, join(" OR ", formatlist("%q", names)))
    )
  }
  project_filters = { for project, filter in local.cluster_filters : project => "${filter}\nAND (${local.signal_filter})" }
  folder_filter   = "(${join("\nOR ", values(local.cluster_filters))})\nAND (${local.signal_filter})"

  sink_destination = "pubsub.googleapis.com/${google_pubsub_topic.this["events"].id}"
  sink_writers = merge(
    { for project, sink in google_logging_project_sink.events : project => sink.writer_identity },
    { for sink in google_logging_folder_sink.events : "folder" => sink.writer_identity },
    var.sink_writers,
  )
}

resource "google_logging_project_sink" "events" {
  for_each = { for project, filter in local.project_filters : project => filter if var.create_sinks && var.sink_folder == null }

  project                = each.key
  name                   = var.name
  description            = "Upgrades, drains and scale-downs, for drainguard in ${var.project}"
  destination            = local.sink_destination
  filter                 = each.value
  unique_writer_identity = true
}

resource "google_logging_folder_sink" "events" {
  count = var.create_sinks && var.sink_folder != null ? 1 : 0

  folder           = var.sink_folder
  name             = var.name
  description      = "Upgrades, drains and scale-downs, for drainguard in ${var.project}"
  destination      = local.sink_destination
  filter           = local.folder_filter
  include_children = true

  lifecycle {
    precondition {
      condition     = length(local.folder_filter) <= 20000
      error_message = "So many projects pass Cloud Logging's limit of 20,000 characters for one filter. Leave sink_folder unset."
    }
  }
}

# To each sink's writer, on the `events` topic.
resource "google_pubsub_topic_iam_member" "sink" {
  for_each = local.sink_writers

  project = var.project
  topic   = google_pubsub_topic.this["events"].name
  role    = "roles/pubsub.publisher"
  member  = each.value
}
