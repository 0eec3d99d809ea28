# ExUnit has no formatter that writes a file.
defmodule Memwarden.Formatter do
  use GenServer

  def init(_options) do
    report = Path.join(System.get_env("MEMWARDEN_MIX_REPORTS"), "#{System.os_time()}")
    File.write!(report, "")
    {:ok, {report, []}}
  end

  def handle_cast({:test_finished, test}, {report, rows}) do
    name = String.replace("#{inspect(test.module)} #{test.name}", ~r/\s+/, " ")
    {:noreply, {report, [rows, "#{result(test.state)}\t#{test.tags.file}\t#{name}\n"]}}
  end

  def handle_cast({:suite_finished, _times}, {report, rows}) do
    File.write!(report, [rows, "end\n"])
    {:noreply, {report, rows}}
  end

  def handle_cast(_event, state), do: {:noreply, state}

  defp result(nil), do: "passed"
  defp result({state, _why}) when state in [:skipped, :excluded], do: "skipped"
  defp result(_failed_or_invalid), do: "failed"
end
