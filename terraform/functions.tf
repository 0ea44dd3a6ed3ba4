# The private functions.

locals {
  # A request can wait for several rounds of 34 s probes, and a follower stays for up to 240 s.
  request_seconds = 300

  common = {
    project              = var.project
    project_number       = data.google_project.this.number
    region               = var.region
    name                 = var.name
    labels               = var.labels
    runtime              = var.runtime
    log_level            = var.log_level
    source               = local.source
    build_account        = local.accounts.build.name
    build_pool           = var.build_pool
    repository           = google_artifact_registry_repository.images.id
    kms_key              = var.kms_key
    binary_authorization = var.binary_authorization_policy
    vpc_connector        = var.vpc_connector
  }

  responder = {
    ingress = "ALLOW_INTERNAL_ONLY"
    environment = {
      DRAINGUARD_CONFIG       = jsonencode(local.configuration)
      DRAINGUARD_FOLLOW_TOPIC = "projects/${var.project}/topics/${google_pubsub_topic.this["follow"].name}"
      GOOGLE_CLOUD_PROJECT    = var.project
    }
    timeout_seconds = local.request_seconds
    memory          = var.memory
    vpc_egress      = var.vpc_egress
  }
}

module "respond" {
  source = "./modules/function"

  entry_point = "respond"
  description = local.jobs.respond
  common      = local.common
  service = merge(local.responder, {
    account       = local.accounts.respond.email
    secrets       = local.secrets_of.respond
    concurrency   = 20
    min_instances = var.instances.respond_min
    max_instances = var.instances.respond_max
  })

  # These are made after every grant and take minutes, which gives the grants time to spread before the first build.
  depends_on = [google_firestore_field.body]
}

module "sweep" {
  source = "./modules/function"

  entry_point = "sweep"
  description = local.jobs.sweep
  common      = local.common
  service = merge(local.responder, {
    account = local.accounts.sweep.email
    secrets = local.secrets_of.sweep
    # 1,000 clusters are 50 batches, which must all have a place even if each waits for a slow cluster.
    concurrency   = local.fans_out ? 6 : 2
    min_instances = 0
    max_instances = var.instances.sweep_max
  })

  # A region's first function makes the platform's source bucket. Of several at once, all but one fail with 409.
  depends_on = [module.respond]
}

# To `push`, on the `respond` and `sweep` functions.
resource "google_cloud_run_v2_service_iam_member" "invoker" {
  for_each = { respond = module.respond.service, sweep = module.sweep.service }

  project  = var.project
  location = var.region
  name     = each.value
  role     = "roles/run.invoker"
  member   = local.accounts.push.member
}

resource "google_cloud_scheduler_job" "sweep" {
  project          = var.project
  region           = var.region
  name             = "${var.name}-sweep"
  schedule         = "* * * * *"
  attempt_deadline = "${local.request_seconds + 20}s"

  http_target {
    http_method = "POST"
    uri         = "${module.sweep.url}/"

    oidc_token {
      service_account_email = local.accounts.push.email
      audience              = module.sweep.url
    }
  }

  depends_on = [google_cloud_run_v2_service_iam_member.invoker]
}
