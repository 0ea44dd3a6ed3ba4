# How the functions are built and run.

variable "memory" {
  description = "For the respond and sweep functions."
  type        = string
  default     = "1Gi"
  nullable    = false

  validation {
    condition     = contains(["512Mi", "1Gi", "2Gi", "4Gi"], var.memory)
    error_message = "memory must be 512Mi, 1Gi, 2Gi or 4Gi."
  }
}

variable "instances" {
  description = "Limits on each function's instances. A minimum for respond spares an upgrade's first event a cold start."
  type = object({
    respond_min = optional(number, 0)
    respond_max = optional(number, 10)
    sweep_max   = optional(number, 10)
    slack_max   = optional(number, 2)
  })
  default  = {}
  nullable = false

  validation {
    condition = var.instances.respond_min <= var.instances.respond_max && alltrue([
      for key, count in var.instances : count == floor(count) && count >= (key == "respond_min" ? 0 : 1)
    ])
    error_message = "instances takes whole numbers: each maximum at least 1, and respond_min from 0 to respond_max."
  }
}

variable "runtime" {
  description = "The functions' runtime, nodejs22 or later."
  type        = string
  default     = "nodejs24"
  nullable    = false

  validation {
    condition     = can(regex("^nodejs(2[2-9]|[3-9][0-9])$", var.runtime))
    error_message = "runtime must be nodejs22 or later."
  }
}

variable "log_level" {
  description = "`info`, which is the functions' default, or `debug`. A higher level would hide what the alerts count."
  type        = string
  default     = null

  validation {
    condition     = var.log_level == null || can(regex("^(info|debug)$", var.log_level))
    error_message = "log_level must be info or debug: the alerts and metrics count info entries."
  }
}

variable "vpc_egress" {
  description = "Direct VPC egress, for clusters without a usable DNS endpoint. all_traffic needs Cloud NAT to reach Slack."
  type = object({
    network     = string
    subnetwork  = string
    tags        = optional(list(string), [])
    all_traffic = optional(bool, false)
  })
  default = null
}

variable "archive_folder" {
  description = "Where the zip of the source is written, if not in .terraform."
  type        = string
  default     = null
}

variable "source_object" {
  description = "A zip that modules/source made beforehand. With it, the module uploads nothing and reads no file outside its folder."
  type        = object({ bucket = string, object = string })
  default     = null
}
