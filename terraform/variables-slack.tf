variable "slack" {
  description = "Where messages go and who may approve, all as ids. A route sends some clusters or namespaces to another channel. Without it, messages go to the log."
  type = object({
    team      = string
    channel   = string
    approvers = list(string)
    routes = optional(list(object({
      clusters   = optional(list(string))
      namespaces = optional(list(string))
      channel    = string
      approvers  = optional(list(string), [])
    })), [])
  })
  default = null

  validation {
    condition     = var.slack == null ? true : can(regex("^[TE][A-Z0-9]+$", var.slack.team))
    error_message = "slack.team must be a workspace id such as T0123."
  }
  validation {
    condition     = var.slack == null ? true : alltrue([for channel in concat([var.slack.channel], var.slack.routes[*].channel) : can(regex("^[CG][A-Z0-9]+$", channel))])
    error_message = "A Slack channel must be given by its id, such as C0123, not by its name."
  }
  validation {
    condition     = var.slack == null ? true : alltrue([for approver in flatten([var.slack.approvers, var.slack.routes[*].approvers]) : can(regex("^[UWS][A-Z0-9]+$", approver))])
    error_message = "An approver must be a user id such as U0123 or a user group id such as S0123."
  }
  validation {
    condition = var.slack == null ? true : alltrue([
      for route in var.slack.routes :
      (route.clusters != null || route.namespaces != null) &&
      alltrue([for names in [route.clusters, route.namespaces] : length(names) > 0 if names != null]) &&
      alltrue([for name in coalesce(route.namespaces, []) : can(regex("^[a-z0-9][a-z0-9-]*\\*?$", name))]) &&
      alltrue([for name in coalesce(route.clusters, []) : can(regex("^([a-z0-9.:*-]+/[a-z0-9*-]+/)?[a-z*][a-z0-9*-]*$", name))])
    ])
    error_message = "A route needs clusters, namespaces or both. A cluster is a name or PROJECT/LOCATION/NAME, with * for anything. A namespace is a name, or the start of one followed by *."
  }
}

variable "slack_secrets" {
  description = "The ids of two Secret Manager secrets in var.project, never their values. Pin the versions to roll out a rotation with apply."
  type = object({
    bot_token              = string
    signing_secret         = string
    bot_token_version      = optional(string, "latest")
    signing_secret_version = optional(string, "latest")
  })
  default = null

  validation {
    condition = var.slack_secrets == null ? true : alltrue([
      for id in [var.slack_secrets.bot_token, var.slack_secrets.signing_secret] :
      can(regex("^[\\w-]{1,255}$", id)) && !can(regex("^(xox[a-z]-|[0-9a-f]{32}$)", id))
    ])
    error_message = "slack_secrets takes secret ids such as slack-bot-token: neither a projects/... path nor the secret's value."
  }
  validation {
    condition     = var.slack_secrets == null ? true : var.slack_secrets.bot_token != var.slack_secrets.signing_secret
    error_message = "The bot token and the signing secret must be two secrets, since the public function may read the second."
  }
}

variable "slack_function" {
  description = "The one function that Slack calls. Without it, messages are posted but no button or command works. `url` is the address of a load balancer in front of it."
  type = object({
    enabled = optional(bool, true)
    ingress = optional(string, "ALLOW_ALL")
    url     = optional(string)
  })
  default  = {}
  nullable = false

  validation {
    condition     = contains(["ALLOW_ALL", "ALLOW_INTERNAL_AND_GCLB", "ALLOW_INTERNAL_ONLY"], var.slack_function.ingress)
    error_message = "slack_function.ingress must be ALLOW_ALL, ALLOW_INTERNAL_AND_GCLB or ALLOW_INTERNAL_ONLY."
  }
  validation {
    condition     = var.slack_function.url == null ? var.slack_function.ingress == "ALLOW_ALL" || !var.slack_function.enabled : can(regex("^https://[^\\s/]+\\S*$", var.slack_function.url))
    error_message = "slack_function.url must be an https URL. With a closed ingress, Slack needs it to reach the function; otherwise set enabled = false."
  }
}

variable "grant_public_invoker" {
  description = "Lets allUsers call the slack function, which checks Slack's signature. Domain-restricted sharing refuses this grant."
  type        = bool
  default     = true
  nullable    = false
}

variable "warm_slack" {
  description = "Keeps one instance of the slack function running, since a cold start can outlast the three seconds that Slack waits."
  type        = bool
  default     = false
  nullable    = false
}
