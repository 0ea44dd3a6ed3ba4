locals {
  collections = toset(["accounts", "clusters", "inbox", "incidents", "messages", "switches"])
}

resource "google_firestore_database" "state" {
  project         = var.project
  name            = var.name
  location_id     = var.region
  type            = "FIRESTORE_NATIVE"
  deletion_policy = "DELETE"

  delete_protection_state = var.deletion_protection ? "DELETE_PROTECTION_ENABLED" : "DELETE_PROTECTION_DISABLED"

  dynamic "cmek_config" {
    for_each = var.kms_key[*]

    content {
      kms_key_name = cmek_config.value
    }
  }

  depends_on = [google_project_service.this]
}

# Each change to a field takes minutes, and holds one of Terraform's ten workers, so they go in two rounds after the grants.
# They are abandoned on destroy, since they go with their database.

resource "google_firestore_field" "body" {
  for_each = local.collections

  project         = var.project
  database        = google_firestore_database.state.name
  collection      = each.key
  field           = "body"
  deletion_policy = "ABANDON"

  # Empty means no index.
  index_config {}

  timeouts {
    create = "60m"
  }

  depends_on = [
    google_artifact_registry_repository_iam_member.build,
    google_project_iam_member.build_logs,
    google_project_iam_member.build_source,
    google_project_iam_member.gke,
    google_project_iam_member.store,
    google_pubsub_topic_iam_member.follow,
    google_pubsub_topic_iam_member.sweeps,
    google_secret_manager_secret_iam_member.accessor,
  ]
}

# Turning expiry on can take over ten minutes. Nothing waits for it.
resource "google_firestore_field" "expiry" {
  for_each = local.collections

  project         = var.project
  database        = google_firestore_database.state.name
  collection      = each.key
  field           = "expireAt"
  deletion_policy = "ABANDON"

  ttl_config {}
  index_config {}

  timeouts {
    create = "60m"
  }

  depends_on = [google_firestore_field.body]
}

# To `respond` and `sweep`, on drainguard's database.
resource "google_project_iam_member" "store" {
  for_each = local.responders

  project = var.project
  role    = "roles/datastore.user"
  member  = local.accounts[each.key].member

  condition {
    title      = "${var.name} database"
    expression = "resource.name == \"projects/${var.project}/databases/${google_firestore_database.state.name}\""
  }
}
