# What it protects, and how.

variable "clusters" {
  description = "The clusters to protect. One with a `*` in its name or location, or with labels, is a pattern. What an entry leaves out comes from the input of that name. Its `endpoint` defaults to the first of `dns`, `public` and `private` that is open."
  type = list(object({
    name     = string
    location = string
    project  = optional(string)
    labels   = optional(map(string), {})
    mode     = optional(string)
    preset   = optional(string)
    actions  = optional(map(string), {})
    probe    = optional(bool)
    timing   = optional(map(string), {})
    limits   = optional(map(number), {})
    endpoint = optional(string)
    # Named only so that it is refused. Terraform would drop it in silence.
    rules = optional(list(object({})))
  }))

  validation {
    condition     = length(var.clusters) > 0
    error_message = "clusters must name at least one cluster."
  }
  validation {
    condition = alltrue([
      for cluster in var.clusters :
      can(regex("^[a-z][a-z0-9.:-]*/[a-z*][a-z0-9*-]*/[a-z*][a-z0-9*-]*$", "${coalesce(cluster.project, "default")}/${cluster.location}/${cluster.name}"))
    ])
    error_message = "Each cluster needs a name such as prod or prod-*, a location such as us-central1 or * and, if given, a project id rather than its number."
  }
  validation {
    condition     = length(var.clusters) == length(distinct([for cluster in var.clusters : [coalesce(cluster.project, var.project), cluster.location, cluster.name, jsonencode(cluster.labels)]]))
    error_message = "A cluster is listed twice."
  }
  validation {
    condition = alltrue(flatten([
      for cluster in var.clusters : [
        for key, value in cluster.labels : can(regex("^[\\p{Ll}\\p{Lo}][\\p{Ll}\\p{Lo}\\p{N}_-]*=[\\p{Ll}\\p{Lo}\\p{N}_-]*$", "${key}=${value}"))
      ]
    ]))
    error_message = "A cluster's labels are as in GKE: lower-case letters, digits, hyphens and underscores, with no *."
  }
  validation {
    condition = alltrue(flatten([
      for cluster in var.clusters : [
        [
          for key, text in cluster.timing : try(
            regex("^(\\d+)[smhd]$", text)[0] >= (contains(["settle", "jobWait"], key) ? 0 : 1) &&
            regex("^(\\d+)[smhd]$", text)[0] * local.unit_seconds[substr(text, -1, 1)] <= local.most_seconds[key],
            false
          )
        ],
        [for key, value in cluster.limits : value >= 1 && value <= lookup(local.highest_limits, key, 0) && value == floor(value)],
      ]
    ]))
    error_message = "A cluster's timing and limits take the same keys and values as the variables of those names."
  }
  validation {
    condition     = alltrue([for cluster in var.clusters : cluster.rules == null])
    error_message = "An entry takes no rules here. Put them in the rules input, with match = { clusters = [\"NAME\"] }."
  }
  validation {
    condition     = alltrue([for cluster in var.clusters : contains(["act", "observe"], coalesce(cluster.mode, "observe")) && cluster.mode != ""])
    error_message = "A cluster's mode must be act or observe."
  }
  validation {
    condition     = alltrue(flatten([for cluster in var.clusters : [for endpoint in cluster.endpoint[*] : contains(["dns", "public", "private"], endpoint)]]))
    error_message = "A cluster's endpoint must be dns, public or private."
  }
  validation {
    condition     = alltrue(flatten([for cluster in var.clusters : [for preset in cluster.preset[*] : contains(["recommended", "none"], preset)]]))
    error_message = "A cluster's preset must be recommended or none."
  }
  validation {
    condition = alltrue(flatten([
      for cluster in var.clusters : [
        for action, setting in cluster.actions : contains(local.action_names, action) && contains(["auto", "approve", "off"], setting)
      ]
    ]))
    error_message = "A cluster's actions may set ${join(", ", local.action_names)} to auto, approve or off."
  }
}

variable "mode" {
  description = "`observe` reports what it would do, and gets no right to write. `act` does it."
  type        = string
  default     = "observe"
  nullable    = false

  validation {
    condition     = contains(["act", "observe"], var.mode)
    error_message = "mode must be act or observe."
  }
}

variable "team_label" {
  description = "The key of the label, on a workload or its namespace, that names its team in reports."
  type        = string
  default     = "team"
  nullable    = false

  validation {
    condition     = can(regex("^([a-z0-9.-]+/)?[A-Za-z0-9]([\\w.-]*[A-Za-z0-9])?$", var.team_label))
    error_message = "team_label must be a label key, such as team or example.com/owner."
  }
}

variable "preset" {
  description = "`recommended` also moves the sole replicas that serve traffic and can run twice, with nobody asked. It turns delay-eviction on, with its rights."
  type        = string
  default     = "none"
  nullable    = false

  validation {
    condition     = contains(["recommended", "none"], var.preset)
    error_message = "preset must be recommended or none."
  }
}

# Not a list of objects, whose type would drop a misspelt key in silence.
variable "rules" {
  description = "The configuration's rules: [{ match = { namespaces = [\"payments\"] }, priority = \"critical\" }]. A misspelt key fails the plan."
  type        = any
  default     = []
  nullable    = false

  validation {
    condition = try(!can(keys(var.rules)) && alltrue([
      for rule in var.rules :
      length(setsubtract(keys(rule), concat(["match"], local.rule_settings))) == 0 && length(setintersection(keys(rule), local.rule_settings)) > 0
    ]), false)
    error_message = "rules is a list. Each gives one or more of ${join(", ", local.rule_settings)}, and may have a match."
  }
  validation {
    condition = try(alltrue(flatten([
      for rule in var.rules : [
        for key, value in try(rule.match, {}) : (
          key == "served" ? contains(["true", "false"], jsonencode(value)) :
          key == "labels" ? can(keys(value)) && alltrue([for text in value : startswith(jsonencode(text), "\"")]) :
          contains(local.rule_matches, key) && startswith(jsonencode(value), "[\"") &&
          alltrue([for name in value : can(regex(key == "kinds" ? "^[A-Z]\\w*$" : "^[a-z0-9*][a-z0-9.*-]*$", name))])
        )
      ]
    ])), false)
    error_message = "A rule's match takes lists for clusters, namespaces, names and kinds, a map of strings for labels, and true or false for served."
  }
  validation {
    condition = try(alltrue([
      for rule in var.rules :
      contains(["critical", "normal", "low"], try(rule.priority, "normal")) &&
      contains(["auto", "approve", "off"], try(rule.move, "auto")) &&
      contains(["true", "false"], jsonencode(try(rule.ignore, false))) &&
      alltrue([
        for key, least in { settle = 0, moveDeadline = 1, jobWait = 0 } : !can(rule[key]) || try(
          regex("^(\\d+)[smhd]$", rule[key])[0] >= least &&
          regex("^(\\d+)[smhd]$", rule[key])[0] * local.unit_seconds[substr(rule[key], -1, 1)] <= local.most_seconds[key],
          false
        )
      ])
    ]), false)
    error_message = "In a rule, priority is critical, normal or low; move is auto, approve or off; ignore is true or false; and settle, moveDeadline and jobWait are durations of up to 1d, such as 90s."
  }
}

variable "actions" {
  description = "`auto`, `approve` or `off` for any action. One that is off loses its rights."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for action, setting in var.actions : contains(local.action_names, action) && contains(["auto", "approve", "off"], setting)])
    error_message = "actions may set ${join(", ", local.action_names)} to auto, approve or off."
  }
}

variable "probe" {
  description = "Whether to test the eviction path with dry runs. By default, only in act mode."
  type        = bool
  default     = null
}

variable "timing" {
  description = "Any timing key of the configuration, as a whole number and one unit: { hold = \"2h\" }."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition = alltrue([
      for key, text in var.timing : try(
        regex("^(\\d+)[smhd]$", text)[0] * local.unit_seconds[substr(text, -1, 1)] >= (contains(["settle", "jobWait"], key) ? 0 : 1) &&
        regex("^(\\d+)[smhd]$", text)[0] * local.unit_seconds[substr(text, -1, 1)] <= local.most_seconds[key],
        false
      )
    ])
    error_message = "timing takes durations such as 90s, 15m, 4h or 7d for: ${join(", ", [for key, most in local.most_seconds : "${key} (up to ${most < 86400 ? "${most}s" : "${most / 86400}d"})"])}."
  }
}

variable "limits" {
  description = "Any limits key of the configuration: { heldNodes = 2 }."
  type        = map(number)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for key, value in var.limits : value >= 1 && value <= lookup(local.highest_limits, key, 0) && value == floor(value)])
    error_message = "limits takes whole numbers for: ${join(", ", [for key, most in local.highest_limits : "${key} (1 to ${most})"])}."
  }
}
