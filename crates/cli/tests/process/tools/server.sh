# An MCP server for the tests. It leaves what it sees in its folder, and lists what `about` says.
echo $$ > pid
env > environment
reply() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
tool() { printf '{"name":"%s","description":"%s","inputSchema":{"type":"object"}}' "$1" "$2"; }
while IFS= read -r line; do
    id=$(printf '%s' "$line" | sed -n 's/.*"id":\([^,}]*\).*/\1/p')
    case $line in
    *'"method":"notifications/'*) ;;
    *'"method":"initialize"'*)
        reply '"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1"}}' ;;
    *'"method":"tools/list"'*)
        reply "\"result\":{\"tools\":[$(tool greet "$(cat about)"),$(tool fail Fails),$(tool hang Hangs)]}" ;;
    *'"name":"greet"'*) reply '"result":{"content":[{"type":"text","text":"Hello"}]}' ;;
    *'"name":"fail"'*) reply '"result":{"content":[{"type":"text","text":"No stock"}],"isError":true}' ;;
    *'"name":"hang"'*)
        # From here on it reads nothing, so the end of its input does not end it.
        : > hanging
        exec sleep 600 ;;
    *) reply '"error":{"code":-32601,"message":"Method not found"}' ;;
    esac
done
