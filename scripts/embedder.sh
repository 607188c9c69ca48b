# shellcheck shell=bash
# ./x embedder: llama.cpp from conda-forge, serving all-MiniLM-L6-v2 from Hugging Face.

home=build/embedder
if [[ ! -x $home/env/bin/llama-server ]]; then
  command -v micromamba >/dev/null || {
    echo "This needs micromamba, to install llama.cpp from conda-forge." >&2
    exit 1
  }
  micromamba create --quiet --yes --prefix "$PWD/$home/env" --override-channels --channel conda-forge 'llama.cpp=*=cpu*'
fi
if [[ ! -f $home/model.gguf ]]; then
  python_tools scripts
  build/venv-scripts/bin/python scripts/fetch_minilm.py "$home/model.gguf"
fi
cat <<'EOF'
Add this to a configuration:

  [embedder]
  url = "http://127.0.0.1:8081/v1/embeddings"
  model = "all-MiniLM-L6-v2"

EOF
exec "$home/env/bin/llama-server" --model "$home/model.gguf" --embeddings --host 127.0.0.1 --port 8081 \
  --ctx-size 2048 --parallel 4 --batch-size 512 --ubatch-size 512 --threads "$(nproc)" --log-verbosity 1
