# Where it runs, and whom it alerts. The other variables-*.tf files hold the rest, by topic.

variable "project" {
  description = "The project that drainguard runs in. One of its own is best: whoever can deploy there gets drainguard's rights."
  type        = string

  validation {
    condition     = can(regex("^[a-z][a-z0-9.:-]*$", var.project))
    error_message = "project must be a project id such as example-project, not its number."
  }
}

variable "region" {
  description = "Where the functions, their schedule and their state live. It must offer Firestore and Cloud Scheduler."
  type        = string

  validation {
    condition     = can(regex("^[a-z]+-[a-z]+[0-9]+$", var.region))
    error_message = "region must be a region such as us-central1, not a zone."
  }
}

variable "name" {
  description = "Starts the name of everything created in Google Cloud."
  type        = string
  default     = "drainguard"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{2,18}[a-z0-9]$", var.name))
    error_message = "name must be 4 to 20 lower-case letters, digits or hyphens, starting with a letter."
  }
}

variable "labels" {
  description = "For every resource that takes labels."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition = alltrue([
      for key, value in var.labels : can(regex("^[\\p{Ll}\\p{Lo}][\\p{Ll}\\p{Lo}\\p{N}_-]{0,62}=[\\p{Ll}\\p{Lo}\\p{N}_-]{0,63}$", "${key}=${value}"))
    ])
    error_message = "A label's key and value take up to 63 lower-case letters, digits, hyphens or underscores, and the key starts with a letter."
  }
}

variable "notification_channels" {
  description = "The Cloud Monitoring channels in var.project that get the alerts. Choose one that does not depend on Slack. The plan warns if there is none in act mode."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for channel in var.notification_channels : can(regex("^projects/[^/]+/notificationChannels/[^/]+$", channel))])
    error_message = "A notification channel must be a full name, such as projects/example-project/notificationChannels/123."
  }
}

variable "deletion_protection" {
  description = "Has Firestore refuse to delete the database, as a destroy or a change of name, region or kms_key would."
  type        = bool
  default     = false
  nullable    = false
}
