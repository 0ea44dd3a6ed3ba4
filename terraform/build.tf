# Cloud Build bundles the functions from this repository's own source, so nothing has to be built before `apply`.

locals {
  uploads = var.source_object == null ? 1 : 0
  source = one(concat(
    var.source_object[*],
    [for object in google_storage_bucket_object.source : { bucket = object.bucket, object = object.name }],
  ))
  source_bucket = one(concat(var.source_object[*].bucket, google_storage_bucket.source[*].name))
}

module "source" {
  source = "./modules/source"
  count  = local.uploads

  output_path = "${coalesce(var.archive_folder, "${path.root}/.terraform")}/${var.name}-${var.project}-source.zip"
  destination = google_storage_bucket.source[0].name
}

resource "google_storage_bucket" "source" {
  count = local.uploads

  project  = var.project
  name     = "${var.name}-source-${data.google_project.this.number}"
  location = var.region
  labels   = var.labels

  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
  force_destroy               = true

  dynamic "encryption" {
    for_each = var.kms_key[*]

    content {
      default_kms_key_name = encryption.value
    }
  }

  depends_on = [google_project_service.this]
}

resource "google_storage_bucket_object" "source" {
  count = local.uploads

  bucket = google_storage_bucket.source[0].name
  # A function is built again only when this name changes.
  name   = "${module.source[0].digest}.zip"
  source = module.source[0].path
}

resource "google_artifact_registry_repository" "images" {
  project       = var.project
  location      = var.region
  repository_id = var.name
  format        = "DOCKER"
  labels        = var.labels
  kms_key_name  = var.kms_key

  # Cloud Run keeps its own copy of an image that it serves.
  cleanup_policies {
    id     = "delete-old"
    action = "DELETE"

    condition {
      older_than = "2592000s"
    }
  }

  cleanup_policies {
    id     = "keep-newest"
    action = "KEEP"

    most_recent_versions {
      keep_count = 3
    }
  }

  depends_on = [google_project_service.this]
}

# To `build`, on its repository.
resource "google_artifact_registry_repository_iam_member" "build" {
  project    = var.project
  location   = var.region
  repository = google_artifact_registry_repository.images.name
  role       = "roles/artifactregistry.writer"
  member     = local.accounts.build.member
}

# To `build`, on drainguard's project.
resource "google_project_iam_member" "build_logs" {
  project = var.project
  role    = "roles/logging.logWriter"
  member  = local.accounts.build.member
}

# The platform copies the source to a bucket of its own, which does not exist before the first deployment.
# To `build`, on the buckets of function sources.
resource "google_project_iam_member" "build_source" {
  project = var.project
  role    = "roles/storage.objectViewer"
  member  = local.accounts.build.member

  condition {
    title = "${var.name} function sources"
    expression = join(" || ", [
      for bucket in [local.source_bucket, "gcf-v2-sources-", "gcf-v2-uploads-", "run-sources-"] :
      "resource.name.startsWith(\"projects/_/buckets/${bucket}\")"
    ])
  }
}
