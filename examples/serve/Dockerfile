# Build it from the project's root: docker build -f examples/serve/Dockerfile -t offscript .
FROM python:3.12-slim
COPY pyproject.toml README.md /offscript/
COPY src /offscript/src
RUN pip install --no-cache-dir /offscript && useradd --create-home guard
USER guard
# The judge's networks go into the image, so that it starts at once and downloads nothing.
RUN python -c "import offscript; offscript.Guard().close()"
ENV HF_HUB_OFFLINE=1
EXPOSE 8421
ENTRYPOINT ["offscript", "serve", "--host", "0.0.0.0"]
CMD ["/persona.toml"]
