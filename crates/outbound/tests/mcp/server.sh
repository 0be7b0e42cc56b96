# A legacy MCP server on stdio. $1 says how it takes the probe: `refuse`, `ignore` or `exit`.

reply() {
  printf '{"result":%s,"jsonrpc":"2.0","id":%s}\n' "$1" "$id"
}

echo "not a message"
while read -r line; do
  id=${line#*\"id\":}
  id=${id%%,*}
  case $line in
  *server/discover*)
    [ "$1" = exit ] && exit 1
    [ "$1" = refuse ] && echo "{\"id\":$id,\"error\":{\"code\":-32601,\"message\":\"no\"}}"
    ;;
  *'"initialize"'*) reply '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}' ;;
  *tools/list*) reply '{"tools":[{"name":"a"}]}' ;;
  *'"pid"'*) reply "{\"pid\":$$}" ;;
  *'"env"'*) reply "{\"given\":\"$GIVEN\",\"ours\":\"$CARGO_MANIFEST_DIR\"}" ;;
  *'"log"'*)
    echo '{"method":"notifications/message"}'
    echo '{"method":"notifications/tools/list_changed"}'
    reply '{}'
    ;;
  *'"batch"'*) echo "[{\"method\":\"notifications/tools/list_changed\"},{\"id\":$id,\"result\":{}}]" ;;
  *'"long"'*)
    printf '{"result":{"text":"'
    head -c 17000000 /dev/zero | tr '\0' a
    echo "\"},\"id\":$id}"
    ;;
  *'"stubborn"'*)
    trap '' TERM
    sleep 600 &
    reply "{\"pid\":$!}"
    wait
    ;;
  *'"die"'*)
    head -c 200000 /dev/zero | tr '\0' ' ' >&2
    echo "bad key $GIVEN" >&2
    exit 3
    ;;
  esac
done
