FROM python:3.12.11-slim-bookworm
WORKDIR /app
COPY project/ /app/
