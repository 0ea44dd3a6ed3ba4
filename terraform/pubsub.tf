locals {
  pubsub_agent = "serviceAccount:service-${data.google_project.this.number}@gcp-sa-pubsub.iam.gserviceaccount.com"

  # Decisions have a topic of their own, so that a click never waits behind a storm of events.
  # So do the calls for a follower, each of which keeps its request open for minutes.
  respond_topics = concat(["events", "follow"], local.has_slack_function ? ["decisions"] : [])

  pushes = merge(
    # Audit entries can hold pods' environment values, and the sweep makes up for an event that is lost.
    { for topic in local.respond_topics : topic => { function = "respond", kept = "21600s", backoff = "120s", attempts = 30 } },
    # A large fleet's batches go to the sweep function, so that they take no event's place. The next minute's batch
    # makes up for a lost one, so they are kept for the least time there is, and leave no dead letters.
    { for topic in ["sweeps"] : topic => { function = "sweep", kept = "600s", backoff = "20s", attempts = null } if local.fans_out },
  )
  push_urls = { respond = module.respond.url, sweep = module.sweep.url }
}

# In a new project, Pub/Sub's own account may not exist yet. Destroying this leaves it.
resource "google_workload_identity_service_agent" "pubsub" {
  count = var.enable_apis ? 1 : 0

  parent = "projects/${data.google_project.this.number}/locations/global/serviceProducers/pubsub.googleapis.com"

  depends_on = [google_project_service.this]
}

resource "google_pubsub_topic" "this" {
  for_each = toset(concat(keys(local.pushes), ["dead-letters"]))

  project      = var.project
  name         = "${var.name}-${each.key}"
  labels       = var.labels
  kms_key_name = var.kms_key

  depends_on = [google_project_service.this]
}

resource "google_pubsub_subscription" "push" {
  for_each = local.pushes

  project = var.project
  name    = "${var.name}-${each.key}"
  topic   = google_pubsub_topic.this[each.key].id
  labels  = var.labels

  ack_deadline_seconds       = local.request_seconds + 20
  message_retention_duration = each.value.kept

  push_config {
    push_endpoint = local.push_urls[each.value.function]

    oidc_token {
      service_account_email = local.accounts.push.email
      audience              = local.push_urls[each.value.function]
    }
  }

  retry_policy {
    minimum_backoff = "5s"
    maximum_backoff = each.value.backoff
  }

  dynamic "dead_letter_policy" {
    for_each = each.value.attempts[*]

    content {
      dead_letter_topic     = google_pubsub_topic.this["dead-letters"].id
      max_delivery_attempts = dead_letter_policy.value
    }
  }

  # By default a subscription is deleted after 31 quiet days.
  expiration_policy {
    ttl = ""
  }

  depends_on = [google_cloud_run_v2_service_iam_member.invoker]
}

# To `sweep`, on the `sweeps` topic of a fleet.
resource "google_pubsub_topic_iam_member" "sweeps" {
  count = local.fans_out ? 1 : 0

  project = var.project
  topic   = google_pubsub_topic.this["sweeps"].name
  role    = "roles/pubsub.publisher"
  member  = local.accounts.sweep.member
}

# To `respond` and `sweep`, on the `follow` topic.
resource "google_pubsub_topic_iam_member" "follow" {
  for_each = local.responders

  project = var.project
  topic   = google_pubsub_topic.this["follow"].name
  role    = "roles/pubsub.publisher"
  member  = local.accounts[each.key].member
}

resource "google_pubsub_subscription" "dead_letters" {
  project = var.project
  name    = "${var.name}-dead-letters"
  topic   = google_pubsub_topic.this["dead-letters"].id
  labels  = var.labels

  message_retention_duration = "259200s"

  expiration_policy {
    ttl = ""
  }
}

# To Pub/Sub's service agent, on the subscriptions that push to `respond`.
resource "google_pubsub_subscription_iam_member" "dead_letter_source" {
  for_each = toset(local.respond_topics)

  project      = var.project
  subscription = google_pubsub_subscription.push[each.key].name
  role         = "roles/pubsub.subscriber"
  member       = local.pubsub_agent

  depends_on = [google_workload_identity_service_agent.pubsub]
}

# To Pub/Sub's service agent, on the `dead-letters` topic.
resource "google_pubsub_topic_iam_member" "dead_letters" {
  project = var.project
  topic   = google_pubsub_topic.this["dead-letters"].name
  role    = "roles/pubsub.publisher"
  member  = local.pubsub_agent

  depends_on = [google_workload_identity_service_agent.pubsub]
}

# Projects made before April 2021 do not give it this by themselves.
# To Pub/Sub's service agent, on the `push` account.
resource "google_service_account_iam_member" "push_tokens" {
  service_account_id = local.accounts.push.name
  role               = "roles/iam.serviceAccountTokenCreator"
  member             = local.pubsub_agent

  depends_on = [google_workload_identity_service_agent.pubsub]
}
