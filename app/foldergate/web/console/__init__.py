"""The pages for the users named in `admins`. None of them opens a served file."""
