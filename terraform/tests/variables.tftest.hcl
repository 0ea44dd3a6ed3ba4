mock_provider "google" {}

variables {
  project       = "example-project"
  region        = "us-central1"
  clusters      = [{ name = "prod", location = "us-central1" }]
  slack         = { team = "T0123", channel = "C0123", approvers = ["U0123"] }
  slack_secrets = { bot_token = "slack-bot-token", signing_secret = "slack-signing-secret" }
}

run "refuses_names_of_the_wrong_kind" {
  command = plan

  variables {
    project               = "123456789012"
    region                = "us-central1-a"
    sink_folder           = "folders/1"
    notification_channels = ["oncall@example.com"]
    name                  = "DrainGuard"
    memory                = "1GB"
    labels                = { team = "Platform" }
    slack                 = { team = "T0123", channel = "#ops", approvers = [] }
    slack_secrets         = { bot_token = "xoxb-not-a-token", signing_secret = "slack-signing-secret" }
  }

  expect_failures = [var.project, var.region, var.sink_folder, var.notification_channels, var.name, var.memory, var.labels, var.slack, var.slack_secrets]
}

run "refuses_misspelt_settings" {
  command = plan

  variables {
    mode     = "enforce"
    preset   = "default"
    rules    = [{ match = { namespaces = ["shop"] }, priorty = "low" }]
    actions  = { pause = "auto" }
    timing   = { holds = "1h" }
    limits   = { guard = 1 }
    clusters = [{ name = "prod", location = "us-central1", actions = { mvoe = "off" } }]
  }

  expect_failures = [var.mode, var.preset, var.rules, var.actions, var.timing, var.limits, var.clusters]
}

run "refuses_values_out_of_range" {
  command = plan

  variables {
    actions  = { move = "on" }
    timing   = { pause = "31d" }
    limits   = { heldNodes = 0 }
    clusters = []
    rules    = [{ settle = "2d" }]
  }

  expect_failures = [var.actions, var.timing, var.limits, var.clusters, var.rules]
}

run "refuses_malformed_values" {
  command = plan

  variables {
    timing   = { settle = 60 }
    rules    = [{ match = { namespaces = "shop" }, move = "off" }]
    clusters = [{ name = "prod\" OR \"x", location = "us-central1" }]
    slack    = { team = "T0123", channel = "C0123", approvers = ["@oncall"] }
  }

  expect_failures = [var.timing, var.rules, var.clusters, var.slack]
}

run "refuses_what_matches_or_sets_nothing" {
  command = plan

  variables {
    clusters = [{ name = "*", location = "*", labels = { env = "prod*" } }]
    rules    = [{ match = { served = true } }]
    slack    = { team = "T0123", channel = "C0123", approvers = [], routes = [{ channel = "C0456" }] }
  }

  expect_failures = [var.clusters, var.rules, var.slack]
}

run "refuses_wrong_shapes" {
  command = plan

  variables {
    clusters = [{ project = "shop-*", name = "*", location = "*" }]
    rules    = { priority = "low" }
    slack    = { team = "T0123", channel = "C0123", approvers = [], routes = [{ clusters = ["shop/prod"], channel = "C0456" }] }
  }

  expect_failures = [var.clusters, var.rules, var.slack]
}

run "refuses_unknown_choices" {
  command = plan

  variables {
    clusters = [{ name = "prod", location = "us-central1", preset = "default" }]
    rules    = [{ priority = "high" }]
    slack    = { team = "T0123", channel = "C0123", approvers = [], routes = [{ clusters = [], channel = "C0456" }] }
  }

  expect_failures = [var.clusters, var.rules, var.slack]
}

run "refuses_a_misspelt_match_or_timing" {
  command = plan

  variables {
    clusters = [{ name = "prod", location = "us-central1", timing = { holds = "1h" } }]
    rules    = [{ match = { namespace = ["shop"] }, ignore = true }]
  }

  expect_failures = [var.clusters, var.rules]
}

run "refuses_rules_in_an_entry" {
  command = plan

  variables {
    clusters = [
      { name = "prod", location = "us-central1", rules = [{ move = "off" }] },
      { name = "staging", location = "us-central1" },
    ]
  }

  expect_failures = [var.clusters]
}

run "refuses_repeats" {
  command = plan

  variables {
    clusters      = [{ name = "prod", location = "us-central1" }, { name = "prod", location = "us-central1", project = "example-project" }]
    slack_secrets = { bot_token = "slack", signing_secret = "slack" }
  }

  expect_failures = [var.clusters, var.slack_secrets]
}

run "refuses_settings_that_cannot_work" {
  command = plan

  variables {
    clusters         = [{ name = "prod", location = "us-central1", endpoint = "internal" }]
    slack_function   = { ingress = "ALLOW_INTERNAL_ONLY" }
    service_accounts = { respond = "one@example-project.iam.gserviceaccount.com", slack = "one@example-project.iam.gserviceaccount.com" }
    log_level        = "warn"
    runtime          = "nodejs20"
    instances        = { respond_min = 11 }
    kms_key          = "projects/example-project/locations/europe-west1/keyRings/ring/cryptoKeys/key"
    build_pool       = "private"
    vpc_egress       = { network = "shop", subnetwork = "drainguard" }
    vpc_connector    = { name = "serverless" }
    sink_folder      = "1"
    create_sinks     = false
    sink_writers     = { central = "writer@example.com" }
  }

  expect_failures = [
    var.clusters, var.slack_function, var.service_accounts, var.log_level, var.runtime, var.instances,
    var.kms_key, var.build_pool, var.vpc_connector, var.create_sinks, var.sink_writers,
  ]
}

run "refuses_slack_without_its_secrets" {
  command = plan

  variables {
    slack_secrets = null
  }

  expect_failures = [output.config]
}

run "acts_without_pausing_a_public_grant_or_alert_channels" {
  command = plan

  variables {
    mode                 = "act"
    actions              = { pause-upgrade = "off" }
    grant_public_invoker = false
    labels               = { cost-centre = "sre_1", empty = "" }
    slack_function       = { ingress = "ALLOW_INTERNAL_AND_GCLB", url = "https://drainguard.example.com/" }
    archive_folder       = "artifacts"
    grant_cluster_reads  = true
  }

  assert {
    condition     = contains(google_project_iam_custom_role.gke["example-project"].permissions, "container.pods.list")
    error_message = "A project whose clusters all act gets the reads on request."
  }

  assert {
    condition     = jsondecode(output.slack_app_manifest).settings.interactivity.request_url == "https://drainguard.example.com/" && local.configuration.slack.requestUrl == "https://drainguard.example.com/"
    error_message = "Slack and doctor must call the load balancer."
  }

  assert {
    condition     = google_storage_bucket_object.source[0].source == "artifacts/drainguard-example-project-source.zip"
    error_message = "The zip must be where the pipeline keeps it."
  }

  assert {
    condition     = !contains(google_project_iam_custom_role.gke["example-project"].permissions, "container.clusters.update")
    error_message = "container.clusters.update is for pausing alone."
  }

  assert {
    condition     = length(google_cloud_run_v2_service_iam_member.public) == 0
    error_message = "Nothing may be granted to allUsers."
  }

  expect_failures = [check.alerts_reach_someone]
}
