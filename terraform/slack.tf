# An organization's policy may refuse the public function or its grant, so no other resource waits for either.

locals {
  has_slack          = var.slack != null
  has_slack_function = local.has_slack && var.slack_function.enabled

  # Cloud Run's predictable address, so that the configuration, and with it the other functions, need not wait for this one.
  slack_url = coalesce(var.slack_function.url, "https://${var.name}-slack-${data.google_project.this.number}.${var.region}.run.app")

  slack_app = jsondecode(file("${path.module}/slack-app.json"))

  bot_token = {
    for ids in var.slack_secrets[*] : "SLACK_BOT_TOKEN" => { id = ids.bot_token, version = ids.bot_token_version } if local.has_slack
  }
  signing_secret = {
    for ids in var.slack_secrets[*] : "SLACK_SIGNING_SECRET" => { id = ids.signing_secret, version = ids.signing_secret_version } if local.has_slack
  }
  secrets_of = {
    respond = merge(local.bot_token, local.signing_secret)
    sweep   = local.bot_token
    slack   = local.has_slack_function ? local.signing_secret : {}
  }
}

# To `respond` (both), `sweep` (the bot token) and `slack` (the signing secret), on Slack's two secrets.
resource "google_secret_manager_secret_iam_member" "accessor" {
  for_each = merge([
    for account, secrets in local.secrets_of : {
      for key, secret in secrets : "${account}/${key}" => { account = account, id = secret.id }
    }
  ]...)

  project   = var.project
  secret_id = each.value.id
  role      = "roles/secretmanager.secretAccessor"
  member    = local.accounts[each.value.account].member
}

# To `slack`, on the `decisions` topic.
resource "google_pubsub_topic_iam_member" "decisions" {
  count = local.has_slack_function ? 1 : 0

  project = var.project
  topic   = google_pubsub_topic.this["decisions"].name
  role    = "roles/pubsub.publisher"
  member  = local.accounts.slack.member
}

module "slack" {
  source = "./modules/function"
  count  = local.has_slack_function ? 1 : 0

  entry_point = "slack"
  description = local.jobs.slack
  common      = local.common
  service = {
    account         = local.accounts.slack.email
    ingress         = var.slack_function.ingress
    environment     = { DRAINGUARD_DECISIONS_TOPIC = google_pubsub_topic.this["decisions"].id }
    secrets         = local.secrets_of.slack
    timeout_seconds = 10
    memory          = "512Mi"
    concurrency     = 10
    min_instances   = var.warm_slack ? 1 : 0
    # Anyone can call it. This caps what its instances cost, but not its requests.
    max_instances = var.instances.slack_max
  }

  # See the sweep function.
  depends_on = [module.respond, google_pubsub_topic_iam_member.decisions]
}

# To `allUsers`, on the `slack` function.
resource "google_cloud_run_v2_service_iam_member" "public" {
  count = local.has_slack_function && var.grant_public_invoker ? 1 : 0

  project  = var.project
  location = var.region
  name     = module.slack[0].service
  role     = "roles/run.invoker"
  member   = "allUsers"
}

# In a flood of forged requests, Cloud Run's own log of them would be most of the bill.
resource "google_logging_project_exclusion" "refused_requests" {
  count = local.has_slack_function ? 1 : 0

  project     = var.project
  name        = "${var.name}-refused-requests"
  description = "Keeps one in a hundred of the requests that ${var.name}-slack refuses"
  filter = join(" AND ", [
    "log_id(\"run.googleapis.com/requests\")",
    "resource.labels.service_name=\"${var.name}-slack\"",
    "httpRequest.status>=400",
    "httpRequest.status<500",
    "sample(insertId, 0.99)",
  ])

  depends_on = [google_project_service.this]
}
